import { isDeepStrictEqual } from 'node:util';
import { preview } from '../../base/json/differences.js';
import { asText, type Json } from '../../base/json/value.js';
import { answerMarksOf, describeMiss, describeUsage } from '../../project/trajectory/wording.js';
import { gistOf } from '../calls/protocols.js';
import type { ConversationStep, ConversationTurn } from './conversation.js';

/** The width of a call's number, outcome and status. */
const MARGIN = 21;
const VALUE_LENGTH = 100;
const WORDS_LENGTH = 2000;

/** Further lines have a bar, so that no text can pass for a call. */
function quoted(label: string, value: Json, length = WORDS_LENGTH): string[] {
  const text = asText(value).trim();
  if (text === '') return [];
  const shown = text.length > length ? `${text.slice(0, length)}… (${text.length} characters)` : text;
  return shown.split(/\r?\n/).map((line, at) => (at === 0 ? `${label}: ${line}` : `| ${line}`));
}

function modelLines({ said }: ConversationStep): string[] {
  if (!said) return [];
  return [
    ...said.told.flatMap(({ role, text }) =>
      role === 'system' ? quoted(role, text.replace(/\s+/g, ' '), VALUE_LENGTH) : quoted(role, text),
    ),
    ...quoted('thinks', said.reasoning.replace(/\s+/g, ' '), VALUE_LENGTH),
    ...quoted('says', said.text),
  ];
}

function titleOf({ entry: { kind, tool, args, usage }, said }: ConversationStep): string {
  if (kind !== 'model') return `${tool} ${preview(args, VALUE_LENGTH)}`;
  return [`model ${said?.model ?? tool}`, usage && describeUsage(usage)].filter(Boolean).join('  ');
}

/** A result that the call's host has just shown is not said again. */
function endingLines({
  entry: { miss, error, unread, result, status },
  said,
  host,
}: ConversationStep): string[] {
  if (miss) return describeMiss(miss);
  if (error) return quoted('error', error);
  if (unread) return [`not read: ${unread}`];
  const isShown = said ? Number(status) < 300 : host && isDeepStrictEqual(host.result, result);
  return isShown ? [] : [`→ ${preview(gistOf(result), VALUE_LENGTH)}`];
}

function stepLines(step: ConversationStep): string[] {
  const { seq, outcome, status, via, isError, override, withheld, raced } = step.entry;
  const marks = [
    isError && 'error',
    override,
    ...answerMarksOf(step.entry),
    raced && 'raced',
    withheld && 'withheld',
  ];
  // A call that was only seen was neither sent nor replayed by Toolreel, and has no status of its own.
  const ending = via && outcome === 'live' ? `via ${via}` : `${outcome.padEnd(10)} ${status ?? '---'}`;
  const inset = '  '.repeat(step.depth);
  const title = [titleOf(step), ...marks.flatMap((mark) => (mark ? `[${mark}]` : []))].join(' ');
  return [
    `${`${String(seq).padStart(3)}  ${ending} `.padEnd(MARGIN)}${inset}${title}`,
    ...[...modelLines(step), ...endingLines(step)].map((line) => `${' '.repeat(MARGIN)}${inset}${line}`),
  ];
}

/** A conversation as `toolreel trajectory` prints it. */
export function* conversationLines(turns: readonly ConversationTurn[]): Generator<string> {
  for (const [at, { input, steps, reply }] of turns.entries()) {
    if (turns.length > 1) yield `\nTurn ${at + 1}`;
    yield* quoted('user', input ?? '');
    for (const step of steps) yield* stepLines(step);
    yield* quoted('reply', reply ?? '');
  }
}
