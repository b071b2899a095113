import type { Config } from '../../../project/config/project.js';
import type { PolicyRule } from '../../../project/config/rules.js';
import type { Manifest } from '../../../project/manifest/manifest.js';
import type { NamedCall } from '../../../project/rules/policy.js';
import { rulingOn } from '../../../project/rules/policy.js';
import type { TrajectoryEntry } from '../../../project/trajectory/entry.js';
import type { Upstream } from '../call.js';
import { effectOfNames } from '../effect.js';

/** What a session keeps of its config, to describe the tool calls that only its model traffic shows. */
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

export function classify(
  call: NamedCall,
  rules: ToolRules | undefined,
): Pick<TrajectoryEntry, 'effect' | 'decision'> {
  const declared = rules?.readOnly[call.tool];
  const isRead = typeof declared === 'boolean' ? declared : effectOfNames([call.tool]) === 'read';
  return {
    effect: isRead ? 'read' : 'write',
    decision: rulingOn(call, { policy: rules?.policy ?? [] }).decision,
  };
}
