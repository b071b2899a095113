import { isObject } from '../../../base/json/value.js';
import { withPeers } from '../../../project/rules/call-names.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import { renumbered } from '../../../project/trajectory/tool-calls.js';
import { AskedCalls, type SeenCall } from './asked-calls.js';
import { type AskedFacts, askedEntry, callReturning } from './asked-entry.js';
import { likeliestCalls, type SentRequest } from './same-call.js';
import { namesOfAsked } from './shell-calls.js';
import type { ToolRules } from './tool-rules.js';
import type { ModelTurn } from './turn.js';

export interface TreeContext {
  toolRules?: ToolRules;
  /** By the `seq` of a model's turn: for each call of its reply, what the proxy noted. */
  askedFacts?: ReadonlyMap<number, readonly AskedFacts[]>;
}

/** What one entry had to do with the models' calls. */
interface Step {
  entry: TrajectoryEntry;
  /** The calls that it asked for. */
  asked: SeenCall[];
  madeFor?: SeenCall;
  /** The calls that it may have been made for, when none was singled out. */
  candidates?: SeenCall[];
  /** The agent had left these calls behind, unless their results are still to come. */
  isLate?: boolean;
}

/** Both times are rounded. */
const CLOCK_SLACK_MS = 2;

/** Whether the agent cannot have had the reply yet. It may act on a stream before its end. */
function isBeforeReply(
  request: TrajectoryEntry,
  { startedAt = '', durationMs = 0, result }: TrajectoryEntry,
): boolean {
  const isWhole = isObject(result) && result.base64 === undefined;
  return isWhole && Date.parse(request.startedAt ?? '') + CLOCK_SLACK_MS < Date.parse(startedAt) + durationMs;
}

function stepsOf(entries: readonly TrajectoryEntry[], turns: readonly (ModelTurn | undefined)[]): Step[] {
  const calls = new AskedCalls();
  const askers = new Map<SeenCall, TrajectoryEntry>();
  const leftBehind = new Set<SeenCall | undefined>();
  return entries.map((entry, index): Step => {
    const turn = turns[index];
    if (turn) {
      const madeFor = calls.hear(turn);
      leftBehind.add(madeFor);
      const asked = calls.ask(turn, madeFor, entry.withheld);
      for (const call of asked) askers.set(call, entry);
      return { entry, asked, madeFor, isLate: true };
    }
    if (entry.kind !== 'tool' || entry.parent !== undefined) return { entry, asked: [] };
    const askerOf = (call: SeenCall): TrajectoryEntry => askers.get(call) as TrajectoryEntry;
    const open = calls.innermost().filter((call) => !isBeforeReply(entry, askerOf(call)));
    const request: SentRequest = { ...entry, url: entry.request?.url ?? entry.tool.split(' ')[1] };
    const madeFor = calls.place(request, open);
    if (!madeFor) return { entry, asked: [], candidates: likeliestCalls(request, open) };
    return {
      entry,
      asked: [],
      madeFor,
      isLate: leftBehind.has(madeFor) || askerOf(madeFor).turn !== entry.turn,
    };
  });
}

/** A call that never got a result, such as one that only gave the answer its shape, holds nothing that came later. */
function holderFrom(call: SeenCall | undefined): SeenCall | undefined {
  return !call || call.result || call.isHandoff ? call : holderFrom(call.parent);
}

function parentOf({ entry, madeFor, candidates, isLate }: Step): SeenCall | undefined {
  if (candidates) return callReturning(entry, candidates);
  if (entry.kind !== 'tool') return holderFrom(madeFor);
  return isLate && !madeFor?.result ? undefined : madeFor;
}

/** Puts each call that a model asked for after its turn, and makes it the parent of what was done for it. */
export function withAskedCalls(
  entries: readonly TrajectoryEntry[],
  turns: readonly (ModelTurn | undefined)[],
  { toolRules, askedFacts }: TreeContext,
): TrajectoryEntry[] {
  const steps = stepsOf(entries, turns).map((step) => ({ ...step, parent: parentOf(step) }));
  const asked = steps.flatMap((step) => step.asked);
  // Until the entries are numbered anew, these stand apart from the journal's numbers.
  const seqs = new Map<SeenCall | undefined, number>(asked.map((call, index) => [call, -1 - index]));
  const requests = new Map<SeenCall | undefined, TrajectoryEntry[]>(asked.map((call) => [call, []]));
  for (const { entry, parent } of steps) if (entry.kind === 'tool') requests.get(parent)?.push(entry);

  const rows = steps.flatMap(({ entry, asked: calls, parent }) => {
    // What a recorded function does is that function's, whoever asked for it.
    const seq = entry.parent ?? seqs.get(parent);
    const link = seq === undefined ? {} : { parent: seq };
    const isNamed = entry.kind !== 'tool' || entry.aliases?.some(({ isPeer }) => isPeer);
    const own = parent && !isNamed ? withPeers(entry, namesOfAsked(parent)) : entry;
    const following = calls.flatMap((call, index) => {
      const context = { rules: toolRules, facts: askedFacts?.get(entry.seq)?.[index] };
      const row = askedEntry(call, entry, requests.get(call) ?? [], context);
      return call.isRepeated ? [] : [{ seq: seqs.get(call) as number, ...link, ...row }];
    });
    return [{ ...own, ...link }, ...following];
  });
  return renumbered(rows, entries[0]?.seq);
}
