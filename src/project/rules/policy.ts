import type { JsonObject } from '../../base/json/value.js';
import type { CallPattern, Decision, PolicyRule } from '../config/rules.js';
import type { TrajectoryEntry } from '../trajectory/entry.js';
import type { Pattern } from './matcher.js';
import { matches } from './matcher.js';
import { resemblesTool } from './resemblance.js';

/** One name that a call goes by, with the args that it has under that name. */
export interface CallName {
  tool: string;
  args: JsonObject;
}

/** What rules can see of a call. A trajectory entry is one too. */
export interface NamedCall extends CallName {
  upstream: string;
  kind: TrajectoryEntry['kind'];
  /** Every other name that it goes by, such as the further operations of a batch. */
  aliases?: readonly CallName[];
}

/** Everything that can forbid a call: the project's policy, and what a case or a test adds. */
export interface Guards {
  policy: readonly PolicyRule[];
  never?: readonly CallPattern[];
  /** Calls that the policy holds for approval, and that may go ahead. */
  approved?: readonly CallPattern[];
}

export interface Ruling {
  /** What the policy alone says. */
  decision: Decision;
  /** Why the call may not go ahead, and under which of its names. */
  objection?: { cause: 'denied' | 'never' | 'unapproved'; tool: string };
}

const ALLOWED: Ruling = { decision: 'allow' };
const STRICTEST_FIRST: Decision[] = ['deny', 'approve', 'allow'];

/** With no manifest a call is named `POST /tools/restart`; a rule for `restart` must still hold. */
function namesTool(pattern: Pattern, tool: string): boolean {
  if (typeof pattern !== 'string') return matches(pattern, tool);
  return pattern === tool || (tool.includes(' /') && tool.endsWith(`/${pattern}`));
}

function matchesName(pattern: CallPattern, upstream: string, { tool, args }: CallName): boolean {
  return (
    (pattern.tool === undefined || namesTool(pattern.tool, tool)) &&
    (pattern.upstream === undefined || pattern.upstream === upstream) &&
    (pattern.args === undefined || matches(pattern.args, args, 'text'))
  );
}

/** A rule that forbids must not fail just because nobody bound its tool to a route. */
function forbidsName(pattern: CallPattern, upstream: string, name: CallName): boolean {
  const resembles = typeof pattern.tool === 'string' && resemblesTool(pattern.tool, name.tool);
  return matchesName(resembles ? { ...pattern, tool: undefined } : pattern, upstream, name);
}

export function matchesCall(pattern: CallPattern, call: NamedCall): boolean {
  return matchesName(pattern, call.upstream, call);
}

/** A rule with no tool is about tools all the same: it must not stop a handshake or the model. */
function concerns({ tool, upstream }: CallPattern, { kind }: NamedCall): boolean {
  return kind === 'tool' || typeof tool === 'string' || (kind === 'model' && upstream !== undefined);
}

/** The first matching rule wins. An alias can only make the decision stricter, and only by a rule that names it. */
function decisionOn(name: CallName, call: NamedCall, policy: readonly PolicyRule[]): Decision {
  const applies = (rule: PolicyRule): boolean =>
    (name === call ? concerns(rule, call) : typeof rule.tool === 'string') &&
    (rule.decision === 'allow' ? matchesName : forbidsName)(rule, call.upstream, name);
  return policy.find(applies)?.decision ?? 'allow';
}

/** The one place where policy is decided: the proxy, the grader, the runner and `drift` all ask here. */
export function rulingOn(call: NamedCall, { policy, never = [], approved = [] }: Guards): Ruling {
  if (policy.length === 0 && never.length === 0) return ALLOWED;
  const decided = [call, ...(call.aliases ?? [])].map((name) => ({
    name,
    decision: decisionOn(name, call, policy),
  }));
  const decision = STRICTEST_FIRST.find((level) => decided.some((one) => one.decision === level)) ?? 'allow';
  const denied = decided.find((one) => one.decision === 'deny');
  if (denied) return { decision, objection: { cause: 'denied', tool: denied.name.tool } };
  const forbidden = decided.find(
    ({ name }) => call.kind === 'tool' && never.some((pattern) => forbidsName(pattern, call.upstream, name)),
  );
  if (forbidden) return { decision, objection: { cause: 'never', tool: forbidden.name.tool } };
  const held = decided.find(
    (one) =>
      one.decision === 'approve' &&
      !approved.some((pattern) => matchesName(pattern, call.upstream, one.name)),
  );
  return { decision, objection: held && { cause: 'unapproved', tool: held.name.tool } };
}

/** Whether the call is denied or named under `never`, rather than merely held for approval. */
export function isForbidden(call: NamedCall, guards: Guards): boolean {
  const { objection } = rulingOn(call, guards);
  return objection !== undefined && objection.cause !== 'unapproved';
}
