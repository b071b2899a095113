import { ownField } from '../../../base/json/paths.js';
import { valueAt } from '../../../base/json/value.js';
import type { Config } from '../../../project/config/project.js';
import type { PolicyRule } from '../../../project/config/rules.js';
import type { Manifest } from '../../../project/manifest/manifest.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { Upstream } from '../call.js';
import { type Effect, effectOfName } from '../effect.js';
import type { SeenCall } from './asked-calls.js';
import { isHandoff, isSubAgent, steersAgent } from './delegation.js';
import { isPrefixedCallOf, isSameName, plainValuesIn } from './same-call.js';
import { namesOfAsked, SHELL_TOOL } from './shell-calls.js';

/** What a session keeps of its config, to describe the tool calls that its model traffic shows. */
export interface ToolRules {
  policy: readonly PolicyRule[];
  readOnly: Record<string, boolean>;
}

export function toolRulesFor(
  config: Config,
  upstreams: readonly Upstream[],
  manifests: readonly Manifest[],
): ToolRules | undefined {
  if (!upstreams.some(({ kind }) => kind === 'model')) return undefined;
  const configured = Object.entries(config.tools).map(([name, { readOnly }]) => ({ name, readOnly }));
  const declared = [...manifests.flatMap(({ tools }) => tools), ...configured].flatMap(
    ({ name, readOnly }) => (readOnly === undefined ? [] : [[name, readOnly]]),
  );
  return { policy: config.policy, readOnly: Object.fromEntries(declared) };
}

/** Whether all that a call returned came from these answers, so that nothing shows it to have done more. */
function onlyPassesOn({ result }: SeenCall, requests: readonly TrajectoryEntry[]): boolean {
  const given = new Set(requests.flatMap((request) => plainValuesIn(request.result)));
  const returned = plainValuesIn(result?.value ?? null);
  return returned.length > 0 && returned.every((value) => given.has(value));
}

/** Whether the call is this request and no more, so that what the request is says what the call is. */
function isRequestItself(call: SeenCall, request: TrajectoryEntry): boolean {
  const isMcp = valueAt(request.request?.body, 'method') === 'tools/call';
  return isSameName(call.tool, request) || (isMcp && isPrefixedCallOf(call, request));
}

/** Whether another agent did the call's work. */
export function isDelegation(call: SeenCall): boolean {
  const { result, innerTurns, askedIn } = call;
  if (call.isHandoff || steersAgent(call)) return true;
  if (!result) return isHandoff(call, askedIn);
  return innerTurns !== undefined && isSubAgent(call, innerTurns.first, innerTurns.last);
}

/** A request that writes makes a write. Requests that read prove little: a function may go on to delete a file. */
export function effectOfAsked(
  call: SeenCall,
  requests: readonly TrajectoryEntry[],
  rules: ToolRules | undefined,
): Effect {
  if (requests.some(({ effect }) => effect === 'write')) return 'write';
  const names = namesOfAsked(call).map(({ tool }) => tool);
  const declared = names.map((name) => ownField(rules?.readOnly, name)).find((one) => one !== undefined);
  if (declared !== undefined) return declared ? 'read' : 'write';
  if (requests.some((request) => isRequestItself(call, request))) return 'read';
  if (names.includes(SHELL_TOOL)) return 'write';
  if (isDelegation(call)) return 'read';
  return effectOfName(call.tool) ?? (onlyPassesOn(call, requests) ? 'read' : 'write');
}
