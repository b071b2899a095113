import { canonicalJson } from '../../../base/json/canonical.js';
import { type CallName, type NamedCall, withPeers } from '../../../project/rules/call-names.js';
import { rulingOn } from '../../../project/rules/policy.js';
import { answered, TRAJECTORY_FORMAT, type TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { AskedCall } from './api.js';
import type { SeenCall } from './asked-calls.js';
import { isSameName } from './same-call.js';
import { namesOfAsked, SHELL_TOOL } from './shell-calls.js';
import { effectOfAsked, isDelegation, type ToolRules } from './tool-rules.js';

/** What only the running proxy knew of a call that a model asked for. */
export interface AskedFacts extends Pick<NamedCall, 'realMatches'> {
  /** The tools of upstreams that the call is for, by their own names. */
  listedAs?: Required<Pick<CallName, 'upstream' | 'tool'>>[];
}

/** The call as rules see it. `turn` is the model's turn that asked for it. */
export function namedAsked(
  call: Pick<AskedCall, 'tool' | 'args'>,
  { upstream, turn }: Pick<NamedCall, 'upstream' | 'turn'>,
  { listedAs = [], realMatches }: AskedFacts = {},
): Omit<NamedCall, 'request'> {
  const [own, ...others] = namesOfAsked(call);
  const listed = listedAs.map((name) => ({ ...name, args: call.args }));
  const named: NamedCall = { turn, upstream, kind: 'tool', ...own, realMatches, via: 'model' };
  return withPeers(named, [...others, ...listed]);
}

type Ending = Pick<TrajectoryEntry, 'outcome' | 'status' | 'result' | 'isError' | 'error'>;

function endingOf({ result }: SeenCall, turn: TrajectoryEntry, last: TrajectoryEntry | undefined): Ending {
  if (result)
    return { outcome: 'live', status: 200, result: result.value, isError: result.isError || undefined };
  if (turn.withheld) return { outcome: 'blocked', status: null, result: null, error: turn.error };
  // An agent may stop after a tool has run, with no further turn.
  if (last && answered(last))
    return { outcome: 'live', status: last.status, result: last.result, isError: last.isError };
  return { outcome: 'failed', status: null, result: null, error: 'no result was sent back to the model' };
}

/** A shell runs for real, whichever of its commands have a stand-in. */
function ranInAgent(call: SeenCall, turn: TrajectoryEntry, requests: readonly TrajectoryEntry[]): boolean {
  if (call.isHosted || isDelegation(call) || turn.withheld) return false;
  return (
    requests.length === 0 ||
    (!requests.some((request) => isSameName(call.tool, request)) &&
      namesOfAsked(call).some(({ tool }) => tool === SHELL_TOOL))
  );
}

/** The entry of a call that `turn` asked for, and that `requests` were made for. */
export function askedEntry(
  call: SeenCall,
  turn: TrajectoryEntry,
  requests: readonly TrajectoryEntry[],
  { rules, facts }: { rules: ToolRules | undefined; facts: AskedFacts | undefined },
): Omit<TrajectoryEntry, 'seq'> {
  const twins = requests.filter((request) => isSameName(call.tool, request)).slice(0, 1);
  const listedAs = facts?.listedAs ?? twins.map(({ upstream, tool }) => ({ upstream, tool }));
  const { aliases, ...named } = namedAsked(call, turn, { ...facts, listedAs });
  return {
    format: TRAJECTORY_FORMAT,
    session: turn.session,
    ...named,
    aliases: aliases && [...aliases],
    effect: effectOfAsked(call, requests, rules),
    decision: rulingOn({ ...named, aliases }, { policy: rules?.policy ?? [] }).decision,
    ranInAgent: ranInAgent(call, turn, requests) || undefined,
    ...endingOf(call, turn, requests.at(-1)),
  };
}

/** The one call among these whose result is the request's answer, if there is just one. */
export function callReturning({ result }: TrajectoryEntry, calls: readonly SeenCall[]): SeenCall | undefined {
  const answer = canonicalJson(result);
  const found = calls.filter((call) => call.result && canonicalJson(call.result.value) === answer);
  return result !== null && found.length === 1 ? found[0] : undefined;
}
