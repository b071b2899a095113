import { EXIT_COULD_NOT_RUN, ToolreelError } from '../../base/errors.js';
import { catchStopSignals } from '../../base/processes/signals.js';
import { say } from '../../base/text/terminal.js';
import { loadProject, type Project } from '../../project/config/project.js';
import { upstreamName } from '../../project/config/proxy.js';
import { adoptProbe } from '../../proxy/edges/mcp-stdio/probe.js';
import { StdioEdge, type Way } from '../../proxy/edges/mcp-stdio/stdio-edge.js';
import { Gateway } from '../../proxy/gateway.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { handleCall } from '../../proxy/pipeline.js';
import { Runtime } from '../../proxy/runtime.js';
import { goesLive, planSessions } from '../../proxy/session/plan.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import { readHead, recordingDir } from '../../traffic/recordings/read.js';
import { commentary } from '../serve/commentary.js';
import { checkServeOptions, conclude, type ServeOptions } from '../serve/serve.js';
import { TrajectoryFile } from '../serve/trajectory-file.js';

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
    if (name !== undefined || mode === 'replay') return [project, name ?? DEFAULT_NAME];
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

function intoSession(gateway: Gateway, upstream: Upstream): Way {
  const resolver = gateway.setup.resolvers.get(upstream.name) as Resolver;
  return {
    transport: gateway.runtime.dispatcher?.send,
    pass(request, client) {
      const session = gateway.defaultSession;
      if (session.arrived === 0 && gateway.setup.mode === 'record')
        adoptProbe(gateway.runtime.journal, session, upstream.name);
      void handleCall(
        session,
        { resolver, request: { ...request, target: upstream.basePath || '/' } },
        client,
      );
    },
  };
}

/** `toolreel mcp --mode …`: one session, from the client's first message until it leaves. Gives the exit code. */
export async function serveStandAlone(options: StandAloneOptions): Promise<number> {
  const serving = { ...options, command: [] };
  checkServeOptions(serving);
  const [project, flag] = withServer(await loadProject(options), options);
  recoverInterrupted(project);
  const setup = await planSessions(project, { ...options, upstreams: [flag], onlyNamed: true });
  const upstream = setup.upstreams[0] as Upstream;
  if (options.server.length > 0) upstream.cwd = process.cwd();
  const runtime = await Runtime.start(project, {
    live: goesLive(setup) && !upstream.command,
    log: options.log,
  });
  const signals = catchStopSignals();
  try {
    for (const note of setup.notes) say(note);
    const gateway = Gateway.withoutListeners(runtime, setup, commentary());
    try {
      await new StdioEdge(intoSession(gateway, upstream)).run(signals.received);
    } finally {
      await gateway.close();
    }
    const code = conclude(
      gateway,
      serving,
      `toolreel mcp ${options.recordings[0]} --mode record, in the client's config`,
    );
    const file = options.trajectory ? new TrajectoryFile(options.trajectory, runtime) : undefined;
    for (const session of gateway.history) file?.add(session);
    await file?.close();
    const { calls, outcomes } = gateway.tally;
    return code || (calls > 0 && outcomes.failed === calls ? EXIT_COULD_NOT_RUN : 0);
  } finally {
    await runtime.close();
    signals.release();
  }
}
