import type Sqlite from 'better-sqlite3';
import { sharableText, type TurnPart } from '../../base/changes/change-writer.js';
import { parseJsonBytes } from '../../base/json/bytes.js';
import { isLargeJson } from '../../base/json/large.js';
import { jsonBytes } from '../../base/json/source-bytes.js';
import { type Json, type JsonObject, parseStoredJson, stringifyJson } from '../../base/json/value.js';
import { entryOf } from '../../base/map-entry.js';
import { bytesOfText, LARGE_BYTES } from '../../base/processes/memory.js';
import { bodyFields, parseRequestBody } from '../../traffic/calls/body.js';
import { type Header, headerValue, NO_BYTES } from '../../traffic/calls/wire.js';
import { BodyTable } from './bodies.js';
import { BODY_COLUMNS, CALLS_PER_SESSION, type Database } from './database.js';
import { callOfFacts, factsText, type UsualFacts, usualFactsOf } from './facts.js';
import type { CallWithoutArgs, LoggedCall } from './logged-call.js';
import { TurnTable } from './turns.js';

/** Hashing a body this small, and the page of the index that its hash dirties, cost more than storing it again. */
const MAX_UNHASHED_BYTES = 4096;
const MAX_REPEATED_BYTES = 256;
const PAGE_ROWS = 500;

type Cell = Buffer | string | number | null;
type Row = { id: number; facts: string } & Record<(typeof BODY_COLUMNS)[number], Cell>;

/** What an open session has stored, and its later calls may refer to. */
interface Stored {
  bodies: WeakMap<object, number>;
  /** One for each upstream and outcome. */
  usual: { id: number; outcome: LoggedCall['outcome']; facts: UsualFacts }[];
}

const nothingStored = (): Stored => ({ bodies: new WeakMap(), usual: [] });

/** An answer is served again and again, and a live write is logged before it is sent and after. */
function once(value: object, { bodies }: Stored, store: () => Cell): Cell {
  const known = bodies.get(value);
  if (known !== undefined) return known;
  const cell = store();
  if (typeof cell === 'number') bodies.set(value, cell);
  return cell;
}

/** Args may be a level deeper than a body may. */
const parsedArgs = (bytes: Buffer): Json =>
  bytes.length < LARGE_BYTES ? parseStoredJson(bytes.toString()) : parseJsonBytes(bytes);

const withFields = (args: JsonObject, names: string[], fieldOf: (name: string) => Json): JsonObject => ({
  ...args,
  ...Object.fromEntries(names.map((name) => [name, fieldOf(name)])),
});

function argsOf({ request, argsInBody }: CallWithoutArgs, stored: Buffer | undefined): JsonObject {
  const args = stored && (parsedArgs(stored) as JsonObject);
  if (args && !argsInBody) return args;
  const fields = bodyFields(parseRequestBody(request.body, request.headers));
  return args && argsInBody ? withFields(args, argsInBody, (name) => fields[name] ?? null) : fields;
}

const isTurn = (cell: Cell): boolean => typeof cell === 'number' && cell < 0;

/** Reads the cells of one session. */
interface SessionReader {
  bytes(cell: Cell): Buffer;
  usualAt(id: number): UsualFacts;
}

export interface CallCounts {
  calls: number;
  unrecorded: number;
  blocked: number;
  failed: number;
  /** It changes whenever a call is logged, also for the second time. */
  size: number;
}

/** The `calls` and `bodies` tables. */
export class CallTable {
  private readonly turns: TurnTable;
  private readonly stored = new Map<number, Stored>();
  private readonly upsert: Sqlite.Statement;
  private readonly bodies: BodyTable;
  private readonly readPage: Sqlite.Statement;

  constructor(private readonly database: Database) {
    this.bodies = new BodyTable(database);
    this.turns = new TurnTable(database);
    this.upsert = database.prepare('INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?)');
    this.readPage = database.prepare(
      `SELECT * FROM calls WHERE id > ? AND id < ? ORDER BY id LIMIT ${PAGE_ROWS}`,
    );
  }

  private store(bytes: Buffer | undefined, headers: readonly Header[] = []): Cell {
    if (!bytes || bytes.length === 0) return null;
    if (bytes.length <= MAX_UNHASHED_BYTES) return bytes;
    return this.bodies.add(bytes, headerValue(headers, 'content-type'));
  }

  private storeArgs({ args: whole, argsInBody }: LoggedCall): Cell {
    const args = argsInBody ? withFields(whole, argsInBody, () => null) : whole;
    if (isLargeJson(args)) return this.store(jsonBytes(args));
    const text = stringifyJson(args);
    return text.length <= MAX_UNHASHED_BYTES ? text : this.store(bytesOfText(text));
  }

  /** A replayed answer may be served a million times, so it gets an id unless it is tiny. */
  private storeApart(bytes: Buffer): Cell {
    if (bytes.length <= MAX_REPEATED_BYTES || bytes.length > MAX_UNHASHED_BYTES) return this.store(bytes);
    return this.bodies.addUnhashed(bytes);
  }

  private bytes(cell: Cell): Buffer {
    if (typeof cell === 'number') return this.bodies.read(cell);
    return typeof cell === 'string' ? Buffer.from(cell) : (cell ?? NO_BYTES);
  }

  /** Undefined for a body that is stored whole. */
  private storeTurn(session: number, part: TurnPart, body: Buffer | string): number | undefined {
    const text = sharableText(part, body);
    return text === undefined ? undefined : -this.turns.add(session, text);
  }

  /** The cells of a model's turn that repeat earlier turns. A replayed reply is stored once as it is. */
  private turnCells(session: number, call: LoggedCall): Partial<Record<keyof Row, number>> {
    const { args, request, response, outcome } = call;
    return {
      args: call.argsAreBody ? undefined : this.storeTurn(session, 'request', stringifyJson(args)),
      request: this.storeTurn(session, 'request', request.body),
      response: response && outcome === 'live' ? this.storeTurn(session, 'reply', response.body) : undefined,
    };
  }

  private usualFor(session: number, call: LoggedCall, { usual }: Stored): Stored['usual'][number] {
    const { upstream, outcome } = call;
    for (const known of usual)
      if (known.outcome === outcome && known.facts.upstream === upstream) return known;
    const facts = usualFactsOf(call);
    const added = { id: this.turns.add(session, JSON.stringify(facts)), outcome, facts };
    usual.push(added);
    return added;
  }

  /** Writing a call again replaces it. Call this inside a transaction. */
  write(session: number, call: LoggedCall): void {
    const { args, request, response, given } = call;
    const stored = entryOf(this.stored, session, nothingStored);
    const usual = this.usualFor(session, call, stored);
    const turn = call.kind === 'model' ? this.turnCells(session, call) : undefined;
    this.upsert.run(
      session * CALLS_PER_SESSION + call.seq,
      factsText(call, usual.facts, usual.id),
      call.argsAreBody ? null : (turn?.args ?? once(args, stored, () => this.storeArgs(call))),
      turn?.request ?? once(request.body, stored, () => this.store(request.body, request.headers)),
      response && call.outcome === 'replayed'
        ? once(response.body, stored, () => this.storeApart(response.body))
        : (turn?.response ?? this.store(response?.body)),
      this.store(given?.body),
    );
  }

  /** For a session that has ended, or whose last calls were rolled back: no later call builds on those so far. */
  forget(session: number): void {
    this.stored.delete(session);
    this.turns.forget(session);
  }

  /** Page by page: an open cursor would keep this connection from writing. */
  private *rows(session: number, afterSeq = 0): Generator<Row> {
    let page: Row[] = [];
    do {
      page = this.readPage.all(
        page.at(-1)?.id ?? session * CALLS_PER_SESSION + afterSeq,
        (session + 1) * CALLS_PER_SESSION,
      ) as Row[];
      yield* page;
    } while (page.length === PAGE_ROWS);
  }

  private readerOf(session: number): SessionReader {
    const turnAt = this.turns.reader(session);
    const usual = new Map<number, UsualFacts>();
    return {
      bytes: (cell) => (isTurn(cell) ? turnAt(-Number(cell)) : this.bytes(cell)),
      usualAt: (id) => entryOf(usual, id, () => JSON.parse(turnAt(id).toString())),
    };
  }

  private withoutArgs(row: Row, { bytes, usualAt }: SessionReader): CallWithoutArgs {
    const call = callOfFacts(row.facts, row.id % CALLS_PER_SESSION, usualAt);
    call.request.body = bytes(row.request);
    if (call.response) call.response.body = bytes(row.response);
    if (call.given) call.given.body = bytes(row.given);
    return call;
  }

  *read(session: number, afterSeq = 0): Generator<LoggedCall> {
    const reader = this.readerOf(session);
    for (const row of this.rows(session, afterSeq)) {
      const call = this.withoutArgs(row, reader);
      const args = argsOf(call, row.args === null ? undefined : reader.bytes(row.args));
      yield Object.assign(call, { args, argsAreBody: row.args === null });
    }
  }

  /** Over all the calls of a session, without reading their bodies. */
  counts(session: number): CallCounts {
    return this.database
      .prepare(
        `SELECT count(*) AS calls, total(outcome = 'unrecorded') AS unrecorded, total(outcome = 'blocked') AS blocked,
           total(outcome = 'failed') AS failed, total(size) AS size
         FROM (SELECT iif(facts -> 'withheld' IS NULL, facts ->> 'outcome', 'blocked') AS outcome, length(facts) AS size
           FROM calls WHERE id > ? AND id < ?)`,
      )
      .get(session * CALLS_PER_SESSION, (session + 1) * CALLS_PER_SESSION) as CallCounts;
  }

  /** For a take: it holds no args, and they are as large as the request. */
  *readWithoutArgs(session: number): Generator<CallWithoutArgs> {
    const reader = this.readerOf(session);
    for (const row of this.rows(session)) yield this.withoutArgs(row, reader);
  }

  /** Rewrites a session's calls without the secrets that were learned after they were logged. Says whether any changed. */
  scrub(session: number, scrubBytes: (bytes: Buffer) => Buffer): boolean {
    const seen = new Set<Cell>();
    const stored = this.stored.get(session);
    if (stored) stored.bodies = new WeakMap();
    let changed = this.turns.scrub(session, scrubBytes);
    const scrubCell = (cell: Cell): Cell => {
      if (seen.has(cell) || isTurn(cell)) return cell;
      if (typeof cell === 'number') seen.add(cell);
      const bytes = this.bytes(cell);
      const scrubbed = scrubBytes(bytes);
      if (scrubbed === bytes) return cell;
      changed = true;
      if (typeof cell !== 'number') return typeof cell === 'string' ? scrubbed.toString() : scrubbed;
      this.bodies.replace(cell, scrubbed);
      return cell;
    };
    for (const row of this.rows(session)) {
      const before = [row.facts, ...BODY_COLUMNS.map((column) => row[column])];
      const after = before.map(scrubCell);
      if (after.some((cell, column) => cell !== before[column])) this.upsert.run(row.id, ...after);
    }
    return changed;
  }
}
