import { isUtf8 } from 'node:buffer';
import { sum } from '../arithmetic.js';
import { detached } from '../processes/memory.js';
import type { TextChange } from './change.js';

/**
 * A line ends with an item of a JSON list, such as a message; or else with a line, a sentence or a word in "s", which
 * are rare enough that the cuts fall back into step soon after an edit; or else at the first gap after 200 characters.
 * It never ends inside a word, so a search of the stored lines finds every id and placeholder.
 */
const LINE = /.{0,240}?\}(?=, ?\{"|\](?:, ?"|\}))|.{80,240}?(?:[.s] |\\n|\n)|.{1,200}[^ ,\n"}]*[ ,\n]?/gs;

/** A pair of numbers is no shorter than this many characters of text, and says less. */
const MIN_RUN_LENGTH = 24;
/** Conversations that run side by side share their first lines, so several bases are tried. */
const BASES_TRIED = 4;
/** A text that would repeat less than this share of itself is a new one. */
const MIN_REPEATED_SHARE = 0.25;

/** Sharing makes a file harder to read, so one that it would shrink by less is written whole. */
const MIN_SAVED_LENGTH = 32_768;

function linesAgainst(base: readonly string[], text: readonly string[]): TextChange['lines'] {
  const firstAt = new Map<string, number>();
  for (let at = base.length - 1; at >= 0; at--) firstAt.set(base[at] as string, at);
  const lines: TextChange['lines'] = [];
  for (let at = 0; at < text.length; ) {
    const from = firstAt.get(text[at] as string) ?? base.length;
    let [run, length] = [0, 0];
    while (from + run < base.length && base[from + run] === text[at + run])
      length += (text[at + run++] as string).length;
    const isRun = length >= MIN_RUN_LENGTH;
    lines.push(isRun ? [from + 1, from + run] : (text[at] as string));
    at += isRun ? run : 1;
  }
  return lines;
}

/** How many characters of its text a change spells out. */
function spelledLength({ lines }: Pick<TextChange, 'lines'>): number {
  return sum(lines.map((line) => (typeof line === 'string' ? line.length : 0)));
}

interface KnownLine {
  line: string;
  /** The last text that had it. */
  id: number;
}

/** Turns the texts of one store into changes, each against the earlier text that suits it best. */
export class ChangeWriter {
  private readonly texts = new Map<number, string[]>();
  private readonly known = new Map<string, KnownLine>();
  private last: KnownLine[] = [];

  /** Most texts start as the last one did, and that part need not be cut again. */
  private linesOf(id: number, whole: string): KnownLine[] {
    let [same, at] = [0, 0];
    for (const { line } of this.last) {
      if (whole.slice(at, at + line.length) !== line) break;
      at += line.length;
      same++;
    }
    // Where a line ends depends on what follows it.
    const kept = this.last.slice(0, Math.max(0, same - 1));
    const rest = whole.slice(sum(kept.map(({ line }) => line.length))).match(LINE) ?? [];
    return kept.concat(rest.map((line) => this.known.get(line) ?? this.learn(id, line)));
  }

  private learn(id: number, slice: string): KnownLine {
    const added = { line: detached(slice), id };
    this.known.set(added.line, added);
    return added;
  }

  /** `id` must be new. */
  write(id: number, whole: string): TextChange {
    const likely = new Map<number, number>();
    const entries = this.linesOf(id, whole);
    this.last = entries;
    for (const { line, id: holder } of entries)
      if (holder !== id) likely.set(holder, (likely.get(holder) ?? 0) + line.length);
    for (const entry of entries) entry.id = id;
    const text = entries.map(({ line }) => line);
    this.texts.set(id, text);

    let best: TextChange = { id, count: text.length, lines: text };
    let least = whole.length * (1 - MIN_REPEATED_SHARE);
    for (const [base] of [...likely].sort((a, b) => b[1] - a[1]).slice(0, BASES_TRIED)) {
      const lines = linesAgainst(this.texts.get(base) as string[], text);
      const cost = spelledLength({ lines }) + lines.length * MIN_RUN_LENGTH;
      if (cost < least) [best, least] = [{ id, base, count: text.length, lines }, cost];
    }
    return best;
  }
}

/**
 * The changes for a file's texts, by position. A text that neither repeats another nor is repeated gets none, and none
 * does if little is saved. Texts are taken one at a time, and undefined ones are passed over.
 */
export function worthwhileChanges(texts: Iterable<string | undefined>): (TextChange | undefined)[] {
  const writer = new ChangeWriter();
  let [saved, id] = [0, 0];
  const changes = Array.from(texts, (text) => {
    if (text === undefined) return undefined;
    const change = writer.write(++id, text);
    saved += text.length - spelledLength(change);
    return change;
  });
  if (saved < MIN_SAVED_LENGTH) return [];
  const bases = new Set(changes.map((change) => change?.base));
  return changes.map((change) =>
    change && (change.base !== undefined || bases.has(change.id)) ? change : undefined,
  );
}

/** A reply repeats little, unless its API echoes the instructions and tools, which makes it long. */
const MIN_SHARED_LENGTH = { request: 256, reply: 4096 };
/** A longer text is a file and no conversation; cutting it up would only cost memory. */
const MAX_SHARED_LENGTH = 2 ** 25;

export type TurnPart = keyof typeof MIN_SHARED_LENGTH;

/** This part of a model's turn as text, if it is text of a length that is worth comparing with other turns. */
export function sharableText(part: TurnPart, body: Buffer | string): string | undefined {
  if (body.length < MIN_SHARED_LENGTH[part] || body.length > MAX_SHARED_LENGTH) return undefined;
  return typeof body === 'string' || (isUtf8(body) && !body.includes(0)) ? body.toString() : undefined;
}
