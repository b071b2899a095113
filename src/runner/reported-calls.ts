import { canonicalJson } from '../base/json/canonical.js';
import { namesOf, withPeers } from '../project/rules/call-names.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { renumbered } from '../project/trajectory/tool-calls.js';
import { callsInScript } from '../traffic/calls/model/script-calls.js';
import { EDIT_TOOL, SHELL_TOOL } from '../traffic/calls/model/shell-calls.js';

type KeysOf = (entry: TrajectoryEntry) => string[];

const keysBy =
  (withArgs: boolean): KeysOf =>
  (entry) =>
    // A request answers to the name of the call that it was made for, and is not that call.
    (entry.via ? namesOf(entry) : [entry]).map(({ tool, args }) =>
      canonicalJson([entry.turn ?? 0, tool, withArgs ? args : null]),
    );

/** For each reported call that the proxy saw too, its place there. The same args decide first, then the order. */
function twinsOf(
  proxied: readonly TrajectoryEntry[],
  reported: readonly TrajectoryEntry[],
): Map<TrajectoryEntry, number> {
  const twins = new Map<TrajectoryEntry, number>();
  if (reported.length === 0) return twins;
  const taken = new Set<number>();
  for (const keysOf of [keysBy(true), keysBy(false)]) {
    const places = new Map<string, number[]>();
    for (const [place, entry] of [...proxied.entries()].reverse()) {
      // The agent never heard of a call whose reply was withheld.
      if (entry.kind !== 'tool' || (entry.via && entry.outcome === 'blocked')) continue;
      for (const key of keysOf(entry)) places.get(key)?.push(place) ?? places.set(key, [place]);
    }
    for (const call of reported.filter((one) => !twins.has(one))) {
      const lists = keysOf(call).map((key) => places.get(key) ?? []);
      for (const list of lists) while (taken.has(list.at(-1) ?? -1)) list.pop();
      const place = lists.find(({ length }) => length > 0)?.pop();
      if (place === undefined) continue;
      twins.set(call, place);
      taken.add(place);
    }
  }
  return twins;
}

/** A shell call has the event log's result, with its exit code, whether or not a model's traffic shows it too. */
function joined(seen: TrajectoryEntry, reported: TrajectoryEntry): TrajectoryEntry {
  const { tool, args, outcome, status, result, isError } = reported;
  // A script stands for the one command or edit that it is paired with. Any others that it ran are calls of their own.
  if (callsInScript(seen).length > 0) {
    const ran = { ...seen, outcome, status, result, isError, error: undefined };
    return withPeers({ ...ran, aliases: undefined, realMatches: undefined }, namesOf(reported));
  }
  // Only the event log lists the files of an edit, and rules may be about those.
  if (tool === EDIT_TOOL) return withPeers(seen, [{ tool, args }]);
  const isShell = seen.via === 'model' && tool === SHELL_TOOL && outcome !== 'failed';
  return isShell ? { ...seen, outcome, status, result, isError, error: undefined } : seen;
}

/** Adds the calls that only the agent reported. One that the proxy saw too keeps the proxy's account. */
export function withReportedCalls(
  proxied: readonly TrajectoryEntry[],
  reported: readonly TrajectoryEntry[],
): readonly TrajectoryEntry[] {
  if (reported.length === 0) return proxied;
  const twins = twinsOf(proxied, reported);
  const seen = [...proxied];
  for (const [call, place] of twins) seen[place] = joined(seen[place] as TrajectoryEntry, call);
  const merged: TrajectoryEntry[] = [];
  let next = 0;
  for (const call of reported) {
    const twin = twins.get(call);
    const comesBefore = (entry?: TrajectoryEntry): boolean =>
      entry !== undefined && (next <= (twin ?? -1) || (entry.turn ?? 0) < (call.turn ?? 0));
    while (comesBefore(seen[next])) merged.push(seen[next++] as TrajectoryEntry);
    if (twin === undefined) merged.push(call);
  }
  return renumbered([...merged, ...seen.slice(next)]);
}
