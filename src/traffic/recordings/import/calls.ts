import { isUtf8 } from 'node:buffer';
import { JsonTooDeep } from '../../../base/json/value.js';
import { BodyTooLarge, decodersFor, decompress } from '../../calls/compression.js';
import { decodeEscapes } from '../../calls/pairs.js';
import type { Resolver } from '../../calls/resolver.js';
import {
  type Header,
  headerValue,
  type WireRequest,
  type WireResponse,
  withoutFraming,
} from '../../calls/wire.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import { Redactor } from '../../secrets/redactor.js';
import type { SecretRules } from '../../secrets/rules.js';
import { type AnsweredCall, recountOverlaps } from '../stored-call.js';
import { type Entry, type EntryList, type EntryRequest, type ImportedMessage, Unusable } from './entry.js';

/** Any call of a fixture may stand on either side of each write, and replay keeps a note of every such pair. */
const MAX_UNORDERED_PAIRS = 4_000_000;

export interface CallContext {
  resolverFor(url: URL): Resolver | undefined;
  secrets: SecretRules;
  salt: string;
  limitBytes: number;
}

type PlacedCall = AnsweredCall & { position: number; overlaps: number; isWrite: boolean };

/** Other recorders may keep `Content-Encoding` on a body that they have already decoded. */
async function decoded({ headers, body }: ImportedMessage, limitBytes: number): Promise<Buffer> {
  if (body.length > limitBytes) throw new BodyTooLarge(limitBytes);
  if (isUtf8(body)) return body;
  try {
    return await decompress(body, decodersFor(headers, limitBytes), limitBytes);
  } catch (error) {
    if (error instanceof BodyTooLarge) throw error;
    if (body[0] === 0x1f && body[1] === 0x8b) throw new Unusable('its compressed body is damaged');
    return body;
  }
}

async function answerOf(
  { request, response, durationMs, fault }: Entry,
  limitBytes: number,
): Promise<WireResponse> {
  if (!request || !response) throw new Unusable(fault);
  const headers = withoutFraming(request.method, response.status, response.headers);
  return {
    ...response,
    headers,
    body: await decoded(response, limitBytes),
    ms: durationMs && Math.round(durationMs),
  };
}

/** A client sends the login in a URL as a header, and only there is it known for a credential. */
function withLogin({ url, headers }: EntryRequest): Header[] {
  if (!(url.username || url.password) || headerValue(headers, 'authorization')) return headers;
  const login = Buffer.from(decodeEscapes(`${url.username}:${url.password}`));
  return [...headers, ['authorization', `Basic ${login.toString('base64')}`]];
}

/** A fixture does not say in which order its calls were made. */
function unordered(calls: PlacedCall[]): PlacedCall[] {
  const writes = calls.filter(({ isWrite }) => isWrite);
  if (writes.length * calls.length > MAX_UNORDERED_PAIRS) {
    throw new Unusable(
      `${writes.length} writes among ${calls.length} responses are too many to leave unordered`,
    );
  }
  const all = [...writes, ...calls.filter(({ isWrite }) => !isWrite)];
  return all.map((call, position) => ({ ...call, position, overlaps: call.isWrite ? all.length : 0 }));
}

/** Turns the entries of one take into calls, redacted as a session's are. */
export class CallReader {
  /** One line for each entry that cannot be replayed. */
  readonly skipped: string[] = [];
  private readonly calls: PlacedCall[] = [];
  private readonly redactor: Redactor;

  constructor(private readonly context: CallContext) {
    this.redactor = new Redactor(context.secrets);
  }

  async read({ entries, fixture }: EntryList): Promise<AnsweredCall[]> {
    for (const [position, entry] of entries.entries()) {
      try {
        await this.add(entry, position);
      } catch (error) {
        if (!(error instanceof Unusable || error instanceof BodyTooLarge || error instanceof JsonTooDeep))
          throw error;
        this.skip(entry, position, error.message);
      }
    }
    const calls = fixture ? unordered(this.calls) : this.calls;
    const overlaps = recountOverlaps(calls);
    return calls.map((call, index) => ({ ...this.scrubbed(call), overlaps: overlaps[index] }));
  }

  hiddenValues(): Promise<HiddenValue[]> {
    return this.redactor.vault.describeNew(this.context.salt);
  }

  private async add(entry: Entry, position: number): Promise<void> {
    if (!entry.request) throw new Unusable(entry.fault);
    const { method, url } = entry.request;
    const headers = withLogin(entry.request);
    const resolver = this.context.resolverFor(url);
    if (!resolver) throw new Unusable('its host is not among the upstreams given');
    const body = await decoded(entry.request, this.context.limitBytes);
    const upstream = resolver.upstream.name;
    const sent = { method, target: url.pathname + url.search, headers, body };
    const { tool, key, kind, effect, request } = resolver.resolve(this.redactor.request(upstream, sent));
    const isWrite = effect === 'write';
    const overlaps = entry.overlaps ?? 0;
    const call: PlacedCall = {
      upstream,
      tool: entry.tool ?? tool,
      request,
      response: undefined,
      position,
      overlaps,
      isWrite,
    };
    // A write stays even without its answer: what came after it must not be served as if it had never been made.
    if (entry.response || (isWrite && entry.inDoubt)) this.calls.push(call);
    const response = this.redactor.response(
      { key, request, kind, upstream },
      await answerOf(entry, this.context.limitBytes),
    );
    if (response.dropped) throw new Unusable(response.dropped);
    call.response = response;
  }

  /** The path is left out of the message, since it may hold a secret that was never learned. */
  private skip({ place, request }: Entry, position: number, reason: string): void {
    const last = this.calls.at(-1)?.position === position ? this.calls.at(-1) : undefined;
    if (last && !last.isWrite) this.calls.pop();
    const effect = last?.isWrite ? '; it is a write, so later calls that it touches will not replay' : '';
    this.skipped.push(
      `${place}${request ? ` (${request.method} ${request.url.host})` : ''}: ${reason}${effect}`,
    );
  }

  /** A secret may be learned after a call that holds a copy of it. */
  private scrubbed({ upstream, tool, request, response }: AnsweredCall): AnsweredCall {
    const { redactor } = this;
    const clean: WireRequest = { ...redactor.withoutCopies(request), target: redactor.scrub(request.target) };
    return {
      upstream,
      tool: redactor.scrub(tool),
      request: clean,
      response: response && redactor.withoutCopies(response),
    };
  }
}
