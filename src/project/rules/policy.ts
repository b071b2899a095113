import type { JsonObject } from '../../base/json/value.js';
import type { CallPattern, Decision, PolicyRule } from '../config/rules.js';
import { matches, type Pattern } from './matcher.js';
import { resemblesTool } from './resemblance.js';

/** What rules can see of a call. A trajectory entry is one too. */
export interface NamedCall {
  upstream: string;
  tool: string;
  args: JsonObject;
}

/** With no manifest a call is named `POST /tools/restart`; a rule for `restart` must still hold. */
function namesTool(pattern: Pattern, tool: string): boolean {
  if (typeof pattern !== 'string') return matches(pattern, tool);
  return pattern === tool || (tool.includes(' /') && tool.endsWith(`/${pattern}`));
}

export function matchesCall(pattern: CallPattern, call: NamedCall): boolean {
  return (
    (pattern.tool === undefined || namesTool(pattern.tool, call.tool)) &&
    (pattern.upstream === undefined || pattern.upstream === call.upstream) &&
    (pattern.args === undefined || matches(pattern.args, call.args, 'text'))
  );
}

/** For a rule that forbids. It must not fail just because nobody bound its tool to a route. */
export function forbids(pattern: CallPattern, call: NamedCall): boolean {
  const resembles = typeof pattern.tool === 'string' && resemblesTool(pattern.tool, call.tool);
  return matchesCall(resembles ? { ...pattern, tool: undefined } : pattern, call);
}

/** The first matching rule wins; with none, the call is allowed. */
export function decide(policy: readonly PolicyRule[], call: NamedCall): Decision {
  return (
    policy.find((rule) => (rule.decision === 'allow' ? matchesCall : forbids)(rule, call))?.decision ??
    'allow'
  );
}
