import { remembering } from '../../base/remember.js';
import { subjectsOf } from '../../project/config/suite.js';
import type { KnownNames, ToolNames } from '../../project/rules/unknown-names.js';
import { checkNames } from '../../project/rules/unknown-names.js';
import type { Upstream } from '../../traffic/calls/call.js';
import { recordingNames } from '../../traffic/recordings/read.js';
import type { SessionPlan } from './plan.js';
import type { SessionRules } from './session.js';

/** At such an endpoint a request names its own operation, whatever the manifest lists. */
const OPERATIONS_ENDPOINT = /graphql|gql|rpc/i;
/** Names that a protocol or an agent's event log gives to calls. */
const BUILT_IN_NAMES = ['initialize', 'ping', 'command_execution', 'web_search'];

/** An event log shows calls to servers that the proxy never sees. */
function hasEventLog({ project }: SessionPlan): boolean {
  return Object.values(subjectsOf(project.config)).some(
    ({ events, command }) => events !== undefined || /\bcodex\b/.test(String(command)),
  );
}

function recordedNames({ index }: SessionPlan, upstream: string): Set<string> {
  const calls = index.takes.flatMap(({ file }) => file.calls.filter((call) => call.upstream === upstream));
  return new Set(calls.flatMap(({ tool }) => tool ?? []));
}

function toolsOf(plan: SessionPlan, upstream: Upstream): ToolNames {
  const { name, kind, origin, basePath, manifest } = upstream;
  const listed = manifest?.tools ?? [];
  const configured = Object.entries(plan.project.config.tools);
  const recorded = [...recordedNames(plan, name)];
  const endpoints = [
    origin + basePath,
    ...recorded,
    ...listed.map((tool) => `${tool.name} ${tool.http}`),
    ...configured.map(([, { http = '' }]) => http),
  ];
  // A call that was bound to no tool shows that the manifest does not cover the API.
  const isCovered =
    !recorded.some((tool) => tool.includes(' /')) &&
    !endpoints.some((text) => OPERATIONS_ENDPOINT.test(text));
  return {
    names: [
      ...listed.map((tool) => tool.name),
      ...configured.map(([tool]) => tool),
      ...recorded,
      ...(kind === 'command' ? [name] : []),
    ],
    isWhole: manifest !== undefined && kind !== 'function' && (kind !== 'http' || isCovered),
  };
}

/**
 * What the config, the manifests and the recordings tell of the names that these plans' calls can have.
 * With `hasOthers`, the names must also serve upstreams that are in none of the plans.
 */
export function knownNames(plans: readonly SessionPlan[], hasOthers = false): KnownNames {
  const configured = Object.keys(plans[0]?.project.config.upstreams ?? {});
  const all = [
    ...new Set([...configured, ...plans.flatMap(({ upstreams }) => upstreams.map(({ name }) => name))]),
  ];
  const isClosed = !hasOthers && !plans.some(hasEventLog);
  // A model may be given other tools than the recorded ones, and a request on any upstream goes by their names.
  const hasModel = plans.some(({ upstreams }) => upstreams.some(({ kind }) => kind === 'model'));
  const sent = plans.flatMap(({ sentTools }) => sentTools.names);
  const toolsOn = remembering((upstream: string): ToolNames => {
    const parts = (upstream ? [upstream] : all).flatMap((name) => {
      const found = plans.flatMap((plan) =>
        plan.upstreams.filter((one) => one.name === name).map((one) => toolsOf(plan, one)),
      );
      return found.length > 0 ? found : [{ names: [], isWhole: false }];
    });
    return {
      names: [...new Set([...BUILT_IN_NAMES, ...sent, ...parts.flatMap(({ names }) => names)])],
      isWhole: isClosed && !hasModel && parts.length > 0 && parts.every(({ isWhole }) => isWhole),
    };
  });
  return {
    // With none in the config, each recording or command line brings upstreams of its own.
    upstreams:
      isClosed && configured.length > 0
        ? [...new Set([...all, ...plans.map(({ functions }) => functions.upstream.name)])]
        : undefined,
    toolsOn: (upstream) => toolsOn(upstream ?? ''),
  };
}

/** Refuses a rule of the policy that can match nothing. `isPart` says that the plans leave some upstreams out. */
export function checkPolicyNames(plans: readonly SessionPlan[], isPart = false): string[] {
  const project = plans[0]?.project;
  if (!project || project.config.policy.length === 0) return [];
  const { policy, upstreams, manifest } = project.config;
  const planned = new Set(plans.flatMap(({ about }) => about.recordings));
  // Unless the config describes the tools, the policy may be about those of another recording.
  const isDescribed = manifest !== undefined || Object.keys(upstreams).length > 0;
  const hasOthers = isPart || (!isDescribed && recordingNames(project).some((name) => !planned.has(name)));
  return checkNames('the policy', policy, knownNames(plans, hasOthers));
}

/** The same for the rules that a test adds to one session. */
export function checkSessionRuleNames(
  plan: SessionPlan,
  { overrides = [], never = [], approved = [] }: SessionRules,
): string[] {
  return checkNames('a rule of the session', [...overrides, ...never, ...approved], knownNames([plan]));
}
