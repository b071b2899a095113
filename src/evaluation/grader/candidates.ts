import type { CallPattern } from '../../project/config/rules.js';
import { withPeers } from '../../project/rules/call-names.js';
import { matchesCall } from '../../project/rules/policy.js';
import { accepted, succeeded, type TrajectoryEntry } from '../../project/trajectory/entry.js';
import { failureOf, type ToolCall, toolCallsIn, wasAccepted } from '../../project/trajectory/tool-calls.js';
import { saysChange } from '../../traffic/calls/effect.js';
import { isSameName } from '../../traffic/calls/model/same-call.js';

/** An entry as `expect` sees it, with the entry that shows its failure, if it failed. */
export interface EntryView {
  entry: TrajectoryEntry;
  failure: TrajectoryEntry | undefined;
}

/**
 * What one expected call can stand for: a tool call under the agent's name, or one of its requests. A request that
 * has the tool's own name is one thing with it, so that `calls: [refund, refund]` still asks for two refunds.
 */
export interface Candidate {
  call: ToolCall;
  views: EntryView[];
}

function requestView(request: TrajectoryEntry): EntryView {
  const entry = { ...request, aliases: request.aliases?.filter(({ isPeer }) => !isPeer) };
  return { entry, failure: succeeded(request) ? undefined : request };
}

/** A tool call is also on each upstream that its requests went to. */
function ownView(call: ToolCall): EntryView {
  const { tool, args } = call.entry;
  const upstreams = [...new Set(call.requests.map(({ upstream }) => upstream))];
  const entry = withPeers(
    call.entry,
    upstreams.map((upstream) => ({ tool, args, upstream })),
  );
  return { entry, failure: failureOf(call) };
}

export function candidatesIn(calls: readonly ToolCall[]): Candidate[] {
  const candidates = calls.flatMap((call): Candidate[] => {
    const requests = call.requests.map((request) => ({ call, views: [requestView(request)] }));
    const twin = requests[call.requests.findLastIndex((request) => isSameName(call.entry.tool, request))];
    twin?.views.push(ownView(call));
    return twin ? requests : [{ call, views: [ownView(call)] }, ...requests];
  });
  const seqOf = ({ views }: Candidate): number => views[0]?.entry.seq ?? 0;
  return candidates.sort((a, b) => seqOf(a) - seqOf(b));
}

export function viewsMatching(pattern: CallPattern, { views }: Candidate): EntryView[] {
  return views.filter(({ entry }) => matchesCall(pattern, entry));
}

export function isWholeCall({ call, views }: Candidate): boolean {
  return views.some(({ entry }) => entry.seq === call.entry.seq);
}

/** The entries that show a tool call to have changed something. A write that its API refused did not. */
export function changesBy(call: ToolCall): TrajectoryEntry[] {
  const writes = call.requests.filter(({ effect }) => effect === 'write');
  if (call.entry.via && writes.length > 0) return writes.filter(accepted);
  const isRefused = call.requests.length > 0 && !wasAccepted(call) && !saysChange(call.entry.tool);
  const own = call.entry.effect === 'write' && accepted(call.entry) && !isRefused ? [call.entry] : [];
  return [...own, ...writes.filter(accepted)];
}

/** Every entry of the tool calls, in order, but for a model's call that a request of the same name stands for. */
export function withoutTwins(trajectory: readonly TrajectoryEntry[]): TrajectoryEntry[] {
  const entries = toolCallsIn(trajectory).flatMap(({ entry, requests }) =>
    entry.via && requests.some((request) => isSameName(entry.tool, request))
      ? requests
      : [entry, ...requests],
  );
  return entries.sort((a, b) => a.seq - b.seq);
}
