import { accepted, succeeded, type TrajectoryEntry } from './entry.js';

/** One use of a tool by the agent, however many requests it took. */
export interface ToolCall {
  /** The call under the name that the agent gave it. */
  entry: TrajectoryEntry;
  /** What was sent for it. The tool calls of a sub-agent are not among these: each is one of its own. */
  requests: TrajectoryEntry[];
}

/** Each tool call once, in order. */
export function toolCallsIn(trajectory: readonly TrajectoryEntry[]): ToolCall[] {
  const calls: ToolCall[] = [];
  const owners = new Map<number | undefined, ToolCall>();
  for (const entry of trajectory) {
    if (entry.kind !== 'tool') continue;
    const owner = entry.via || entry.parent === undefined ? undefined : owners.get(entry.parent);
    if (owner) owner.requests.push(entry);
    else calls.push({ entry, requests: [] });
    owners.set(entry.seq, owner ?? (calls.at(-1) as ToolCall));
  }
  return calls;
}

/** The request that tells how a model's call went: a function may put a failure into any words, and a retry mends one. */
function decidingRequest({ entry, requests }: ToolCall): TrajectoryEntry | undefined {
  const own = entry.via ? requests.filter(({ parent }) => parent === entry.seq) : [];
  return own.findLast(({ effect }) => effect === 'write') ?? own.at(-1);
}

/** The entry that shows why the call did not succeed, if it did not. */
export function failureOf(call: ToolCall): TrajectoryEntry | undefined {
  return [decidingRequest(call), call.entry].find((entry) => entry && !succeeded(entry));
}

export function wasAccepted(call: ToolCall): boolean {
  return accepted(call.entry) && accepted(decidingRequest(call) ?? call.entry);
}

/** Numbers the entries in their order, from `first`. Until then a `seq` only needs to be unique. */
export function renumbered(entries: readonly TrajectoryEntry[], first = 1): TrajectoryEntry[] {
  const numbers = new Map(entries.map(({ seq }, index) => [seq, first + index]));
  return entries.map((entry, index) => ({
    ...entry,
    seq: first + index,
    ...(entry.parent !== undefined && { parent: numbers.get(entry.parent) ?? entry.parent }),
  }));
}
