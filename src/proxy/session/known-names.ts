import { remembering } from '../../base/remember.js';
import { subjectsOf } from '../../project/config/suite.js';
import type { KnownNames } from '../../project/rules/unknown-names.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { SessionPlan } from './plan.js';

type Planned = Pick<SessionPlan, 'project' | 'upstreams' | 'index'>;

/** At such an endpoint a request names its own operation, whatever the manifest lists. */
const OPERATIONS_ENDPOINT = /graphql|gql|rpc/i;
/** Names that a protocol or an agent's event log gives to calls. */
const BUILT_IN_NAMES = ['initialize', 'ping', 'command_execution', 'web_search'];

/** An event log shows calls to servers that the proxy never sees. */
function hasEventLog({ project }: Planned): boolean {
  return Object.values(subjectsOf(project.config)).some(
    ({ events, command }) => events !== undefined || /\bcodex\b/.test(String(command)),
  );
}

function recordedNames({ index }: Planned, upstream: string): Set<string> {
  const calls = index.takes.flatMap(({ file }) => file.calls.filter((call) => call.upstream === upstream));
  return new Set(calls.flatMap(({ tool }) => tool ?? []));
}

function toolsOf(plan: Planned, upstream: Upstream): ReturnType<KnownNames['toolsOn']> {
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
    names: [...listed.map((tool) => tool.name), ...configured.map(([tool]) => tool), ...recorded],
    // A model's traffic shows whatever tools the agent has.
    isWhole: manifest !== undefined && kind !== 'model' && (kind !== 'http' || isCovered),
  };
}

/** What the config, the manifests and the recordings tell of the names that a session's calls can have. */
export function knownNames(plan: Planned): KnownNames {
  const configured = Object.keys(plan.project.config.upstreams);
  const planned = plan.upstreams.map(({ name }) => name);
  const isClosed = !hasEventLog(plan);
  const toolsOn = remembering((upstream: string) => {
    const asked = upstream ? [upstream] : [...configured, ...planned];
    const parts = plan.upstreams.filter(({ name }) => asked.includes(name)).map((one) => toolsOf(plan, one));
    const isPlanned = parts.length > 0 && asked.every((name) => planned.includes(name));
    return {
      names: [...BUILT_IN_NAMES, ...parts.flatMap(({ names }) => names)],
      isWhole: isClosed && isPlanned && parts.every(({ isWhole }) => isWhole),
    };
  });
  return {
    // With none in the config, each recording or command line brings upstreams of its own.
    upstreams: isClosed && configured.length > 0 ? [...new Set([...configured, ...planned])] : undefined,
    toolsOn: (upstream) => toolsOn(upstream ?? ''),
  };
}
