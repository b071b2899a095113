import { ownField } from '../base/json/paths.js';
import type { Override } from '../project/config/rules.js';
import { toolsNamedBy } from '../project/rules/unknown-names.js';
import type { SessionPlan } from '../proxy/session/plan.js';
import { conventionalEffect, type Effect } from '../traffic/calls/effect.js';

function recordedMethod({ index }: SessionPlan, tool: string): string | undefined {
  for (const { file } of index.takes) {
    const call = file.calls.find((recorded) => recorded.tool === tool);
    if (call) return call.request.method;
  }
  return undefined;
}

function effectOfTool(plan: SessionPlan, tool: string, upstreamName: string | undefined): Effect {
  const config = ownField(plan.project.config.tools, tool);
  const named = upstreamName ?? config?.upstream;
  const upstreams = plan.upstreams.filter(({ name, kind }) => (named ? name === named : kind !== 'model'));
  const definition = upstreams
    .flatMap(({ manifest }) => manifest?.tools ?? [])
    .find(({ name }) => name === tool);
  const isAllReads = upstreams.length > 0 && upstreams.every(({ readOnly }) => readOnly);
  const readOnly = config?.readOnly ?? (isAllReads || definition?.readOnly);
  if (readOnly !== undefined) return readOnly ? 'read' : 'write';
  const boundMethod = /^\s*(\S+)\s+\//.exec(config?.http ?? definition?.http ?? tool)?.[1]?.toUpperCase();
  return conventionalEffect(boundMethod ?? recordedMethod(plan, tool) ?? 'POST', [tool]);
}

/** Whether each overridden tool reads or writes. The grader cannot see that in a trial that never calls it. */
export function overriddenEffects(
  plan: SessionPlan,
  overrides: readonly Override[],
): Record<string, Effect> | undefined {
  const effects = overrides.flatMap((override) =>
    toolsNamedBy(override).map((tool) => [tool, effectOfTool(plan, tool, override.upstream)]),
  );
  return effects.length > 0 ? Object.fromEntries(effects) : undefined;
}
