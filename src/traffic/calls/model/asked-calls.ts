import { canonicalJson } from '../../../base/json/value.js';
import type { AskedCall } from './api.js';
import type { ModelTurn } from './turn.js';

/** A tool call seen in model traffic. Places are indexes into the list of turns. */
export interface SeenCall extends AskedCall {
  askedAt: number;
  /** The turn whose request carried the result. */
  answeredAt?: number;
}

function groupedByKey<Item extends { key: string }>(
  items: Item[],
  groups = new Map<string, Item[]>(),
): Map<string, Item[]> {
  for (const item of items) {
    const group = groups.get(item.key);
    if (group) group.push(item);
    else groups.set(item.key, [item]);
  }
  return groups;
}

function isSame(call: AskedCall, other: AskedCall | undefined): boolean {
  return call.tool === other?.tool && canonicalJson(call.args) === canonicalJson(other.args);
}

/** Every call that a model asked for, with its result where a later request carried one. */
export function callsSeenIn(turns: readonly (ModelTurn | undefined)[]): SeenCall[] {
  const seen: SeenCall[] = [];
  const repeated = new Set<SeenCall>();
  const waiting = new Map<string, SeenCall[]>();
  for (const [index, turn] of turns.entries()) {
    if (!turn) continue;
    const results = waiting.size > 0 ? turn.api.resultsIn(turn.request) : [];
    for (const [key, answers] of groupedByKey(results)) {
      // A request repeats the whole history, and keys may recur in it: the newest results are the new ones.
      const calls = waiting.get(key) ?? [];
      const newest = calls.filter(({ askedAt }) => askedAt === calls.at(-1)?.askedAt);
      for (const call of newest.reverse().slice(0, answers.length)) {
        call.result = answers.pop();
        call.answeredAt = index;
      }
      // A client that retries a request is asked for the same call again.
      for (const call of calls) if (!call.result && isSame(call, calls.at(-1))) repeated.add(call);
      waiting.delete(key);
    }
    const asked = turn.api.callsIn(turn.reply).map((call) => ({ ...call, askedAt: index }));
    // A call that waited for approval comes again, with its result.
    for (const call of asked.filter(({ result }) => result))
      for (const earlier of waiting.get(call.key) ?? []) if (isSame(call, earlier)) repeated.add(earlier);
    groupedByKey(
      asked.filter(({ result }) => !result),
      waiting,
    );
    seen.push(...asked);
  }
  return seen.filter((call) => !repeated.has(call));
}
