import { answerMarksOf } from '../../../../project/trajectory/wording.js';
import type { BodyView, Calls, CallView, Text } from '../page.js';

/** One thing that is read, and that a search can find. */
export type ConversationRow = { key: string } & (
  | { kind: 'turn'; number: number }
  | { kind: 'input' | 'reply'; text: Text }
  | { kind: 'call'; call: CallView }
  | { kind: 'rest'; name: string; text: BodyView }
);

export function rowsOf({ calls, turns, rest = [] }: Calls): ConversationRow[] {
  const rows: ConversationRow[] = [];
  let next = 0;
  for (const [at, { input, calls: count, reply }] of turns.entries()) {
    if (turns.length > 1) rows.push({ key: `turn-${at + 1}`, kind: 'turn', number: at + 1 });
    if (input) rows.push({ key: `input-${at + 1}`, kind: 'input', text: input });
    for (const call of calls.slice(next, next + count))
      rows.push({ key: `call-${call.seq}`, kind: 'call', call });
    next += count;
    if (reply) rows.push({ key: `reply-${at + 1}`, kind: 'reply', text: reply });
  }
  for (const [at, field] of rest.entries()) rows.push({ key: `rest-${at + 1}`, kind: 'rest', ...field });
  return rows;
}

/** What the user, the agent and its tools said in a row, and how a call ended; not the page's other words. */
export function contentOfRow(row: ConversationRow): unknown {
  if (row.kind === 'turn') return undefined;
  if (row.kind !== 'call') return row.text;
  const { tool, storedAs, args, result, gist, request, response, error, outcome, said } = row.call;
  const words = said && [said.model, said.text, said.reasoning, said.told.map(({ text }) => text)];
  return [
    tool,
    storedAs,
    args,
    result,
    gist,
    request,
    response,
    error,
    outcome,
    words,
    answerMarksOf(row.call),
  ];
}
