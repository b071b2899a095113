import type { CallPattern, Decision, PolicyRule } from '../config/rules.js';
import type { JsonObject } from '../json/value.js';
import { matches } from './matcher.js';

/** What rules can see of a call. A trajectory entry is one too. */
export interface NamedCall {
  upstream: string;
  tool: string;
  args: JsonObject;
}

export function matchesCall(pattern: CallPattern, call: NamedCall): boolean {
  return (
    (pattern.tool === undefined || matches(pattern.tool, call.tool)) &&
    (pattern.upstream === undefined || pattern.upstream === call.upstream) &&
    (pattern.args === undefined || matches(pattern.args, call.args, 'text'))
  );
}

/** The first matching rule wins; with none, the call is allowed. */
export function decide(policy: readonly PolicyRule[], call: NamedCall): Decision {
  return policy.find((rule) => matchesCall(rule, call))?.decision ?? 'allow';
}
