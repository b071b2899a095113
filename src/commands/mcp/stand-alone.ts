import { EXIT_COULD_NOT_RUN, ToolreelError } from '../../base/errors.js';
import { loadProject, type Project } from '../../project/config/project.js';
import { upstreamName } from '../../project/config/proxy.js';
import { adoptProbe } from '../../proxy/edges/mcp-stdio/probe.js';
import { StdioEdge, type Way } from '../../proxy/edges/mcp-stdio/stdio-edge.js';
import type { Gateway } from '../../proxy/gateway.js';
import { MODES } from '../../proxy/modes.js';
import { handleCall } from '../../proxy/pipeline.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { readHead, recordingDir } from '../../traffic/recordings/read.js';
import { concludeSessions, runProxy } from '../serve/run-proxy.js';
import type { ServeOptions } from '../serve/serve.js';

const DEFAULT_NAME = 'mcp';

export interface StandAloneOptions extends Omit<ServeOptions, 'command' | 'upstreams'> {
  /** `[name=]URL`, or a name. */
  upstream?: string;
  /** The server's command; it is only run in record mode. */
  server: readonly string[];
}

/** The one MCP server that the recording, or else the config, knows. */
function knownName(
  project: Project,
  { recordings: [recording = ''], server, fresh }: StandAloneOptions,
): string | undefined {
  const recorded =
    (fresh && server.length > 0 ? [] : readHead(recordingDir(project, recording))?.upstreams) ?? [];
  const configured = Object.entries(project.config.upstreams).filter(
    ([, { kind, command }]) => kind === 'mcp' || command,
  );
  const inRecording = recorded
    .filter(({ kind }) => kind === 'mcp' || recorded.length === 1)
    .map(({ name }) => name);
  const names = inRecording.length > 0 ? inRecording : configured.map(([name]) => name);
  if (names.length <= 1) return names[0];
  throw new ToolreelError(
    'usage',
    `there are several MCP servers: ${names.join(', ')}`,
    'Say which one with --upstream NAME.',
  );
}

/** The project with the given command as an upstream, and the flag that picks the upstream. */
function withServer(project: Project, options: StandAloneOptions): [Project, string] {
  const { server, mode } = options;
  const name = options.upstream ?? knownName(project, options);
  if (server.length === 0) {
    if (name !== undefined || MODES[mode].isOffline) return [project, name ?? DEFAULT_NAME];
    throw new ToolreelError(
      'usage',
      'no MCP server is given',
      'Put its command after "--", or pass --upstream URL.',
    );
  }
  const chosen = name ?? DEFAULT_NAME;
  if (!upstreamName.safeParse(chosen).success)
    throw new ToolreelError(
      'usage',
      '--upstream takes a name when a command is given',
      'Give either a URL or a command.',
    );
  const upstream = {
    ...project.config.upstreams[chosen],
    kind: 'mcp' as const,
    url: undefined,
    command: [...server],
  };
  const upstreams = { ...project.config.upstreams, [chosen]: upstream };
  return [{ ...project, config: { ...project.config, upstreams } }, chosen];
}

function intoSession({ plan, runtime, sessions }: Gateway, upstream: Upstream): Way {
  const resolver = plan.resolvers.get(upstream.name) as Resolver;
  return {
    pass(message, client) {
      const session = sessions.defaultSession;
      if (session.arrived === 0 && plan.rules.savesTakes) adoptProbe(runtime.journal, session, upstream.name);
      const request = { ...message, target: upstream.basePath || '/' };
      void handleCall(session, { resolver, request, transport: runtime.dispatcher?.send }, client);
    },
  };
}

/** `toolreel mcp --mode …`: one session, from the client's first message until it leaves. Gives the exit code. */
export async function serveStandAlone(options: StandAloneOptions): Promise<number> {
  const [project, flag] = withServer(await loadProject(options), options);
  return runProxy(
    project,
    { ...options, upstreams: [flag], onlyNamed: true },
    {
      gateway: { withoutListeners: true },
      async run(gateway, stop) {
        const upstream = gateway.plan.upstreams[0] as Upstream;
        if (options.server.length > 0) upstream.cwd = process.cwd();
        await new StdioEdge(intoSession(gateway, upstream)).run(stop);
        return 0;
      },
      conclude(tally, plan) {
        const again = `toolreel mcp ${options.recordings[0]} --mode record, in the client's config`;
        const hasOnlyFailed = tally.calls > 0 && tally.outcomes.failed === tally.calls;
        return concludeSessions(tally, plan, again) || (hasOnlyFailed ? EXIT_COULD_NOT_RUN : 0);
      },
    },
  );
}
