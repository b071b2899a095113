import { ToolreelError } from '../../base/errors.js';
import { runWrapped } from '../../base/processes/wrapped.js';
import { shellWords } from '../../base/text/shell.js';
import { say } from '../../base/text/terminal.js';
import {
  loadProject,
  optionsFinding,
  type Project,
  type ProjectOptions,
  projectFlags,
} from '../../project/config/project.js';
import { reachableHost } from '../../proxy/edges/http/addresses.js';
import { DEFAULT_PORT, type Gateway } from '../../proxy/gateway.js';
import { MODES } from '../../proxy/modes.js';
import type { RecordCommand } from '../../proxy/session/plan.js';
import { planSessions, type SessionPlan } from '../../proxy/session/plan.js';
import type { SessionTally } from '../../proxy/session/tally.js';
import { withJoinedSecrets } from '../../traffic/secrets/options.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { secretRules } from '../../traffic/secrets/rules.js';
import type { ProxyRunOptions } from './run-proxy.js';
import { concludeSessions, runProxy } from './run-proxy.js';

export interface ServeOptions extends ProjectOptions, ProxyRunOptions {
  /** With one, Toolreel runs it and ends with it. */
  command: readonly string[];
  host?: string;
  port?: number;
  controlPort?: number;
  allowNoCalls?: boolean;
  idleSeconds?: number;
  sessionCalls?: number;
  intercept?: boolean;
  allowLoopback?: boolean;
}

const NO_UPSTREAM_GIVEN =
  'no upstream is given, so only wrapped functions are served. For an API, pass --upstream URL, or list it under "upstreams:" in toolreel.yaml.';

async function openControl(gateway: Gateway, port: number, options: ServeOptions): Promise<string> {
  const { openControlApi } = await import('../../proxy/edges/control.js');
  const plans = new Map<string, SessionPlan>();
  const planFor = async (recordings: string[]): Promise<SessionPlan> => {
    const known =
      plans.get(recordings.join()) ?? (await planSessions(gateway.plan.project, { ...options, recordings }));
    plans.set(recordings.join(), known);
    return known;
  };
  const listener = await openControlApi(gateway, {
    port,
    token: process.env.TOOLREEL_CONTROL_TOKEN ?? '',
    planFor,
  });
  gateway.own(listener);
  return `control API on http://${reachableHost(gateway.addresses.host)}:${listener.port}`;
}

async function run(gateway: Gateway, options: ServeOptions, stop: Promise<NodeJS.Signals>): Promise<number> {
  const { addresses, runtime } = gateway;
  const isBare = [
    options.port,
    options.host,
    options.controlPort,
    runtime.project.configFile,
    ...options.command,
  ].every((given) => given === undefined);
  if (isBare && gateway.plan.upstreams.length === 0) {
    const next = `Pass --upstream URL, or list them under "upstreams:" in toolreel.yaml. To serve wrapped functions alone, pass --port ${DEFAULT_PORT}.`;
    throw new ToolreelError('usage', 'no upstream is given', next);
  }
  const control =
    options.controlPort === undefined ? [] : [await openControl(gateway, options.controlPort, options)];
  void runtime.journal.owner;

  if (options.command.length > 0) {
    for (const line of control) say(line);
    return runWrapped(options.command, gateway.environment(process.env), stop);
  }
  const { forwardProxy } = gateway;
  if (forwardProxy)
    control.push(`forward proxy on ${forwardProxy.url}`, `its CA is ${forwardProxy.certificateFile}`);
  if (gateway.standIns) control.push(`put ${gateway.standIns.folder} first on the agent's PATH`);
  if (gateway.plan.upstreams.length === 0) control.push(NO_UPSTREAM_GIVEN);
  const listening = addresses.all.map((address) => `${address.upstream.name} on ${addresses.url(address)}`);
  say(
    [
      [options.mode, ...options.recordings.map((name) => `"${name}"`), 'is ready; stop it with Ctrl-C'].join(
        ' ',
      ),
      ...listening,
      ...control,
    ].join('\n'),
  );
  await stop;
  return 0;
}

function recordCommandFor(project: Project, { command, intercept, manifest }: ServeOptions): RecordCommand {
  return (recording, flag) => {
    const secrets = secretRules(project.config.redact, process.env);
    const words = [
      ...['toolreel', 'record', recording, flag],
      ...projectFlags(optionsFinding(project)),
      ...(manifest ? ['--manifest', manifest] : []),
      ...(intercept ? ['--intercept'] : []),
      ...(command.length > 0 ? ['--', ...withJoinedSecrets(command, secrets.names)] : []),
    ];
    return new Redactor(secrets).text(shellWords(words));
  };
}

function conclude(
  tally: SessionTally,
  plan: SessionPlan,
  { command, allowNoCalls, recordings, intercept }: ServeOptions,
): number {
  const { savesTakes } = plan.rules;
  if ((command.length > 0 || savesTakes) && tally.isIdle && plan.expectsCalls && !allowNoCalls) {
    tally.findings.add(
      `the ${command.length > 0 ? 'command' : 'agent'} made no call through the proxy${savesTakes ? '' : ', although every take has some'}: it may have called the live API.\n` +
        `Point the agent at TOOLREEL_URL${intercept ? '' : ', or use --intercept'}. If no call is right, pass --allow-no-calls.`,
    );
  }
  if (plan.upstreams.length === 0 && tally.outcomes.live === 0 && tally.exitCode !== 0)
    say(NO_UPSTREAM_GIVEN);
  return concludeSessions(tally, plan, plan.recordCommand(recordings[0] ?? '', '--reuse'));
}

/** `record`, `replay` and `observe`: around a command, or until a signal. Gives the exit code. */
export async function serve(options: ServeOptions): Promise<number> {
  const { mode, command, host, intercept, allowLoopback, idleSeconds, sessionCalls } = options;
  if (options.controlPort !== undefined && !process.env.TOOLREEL_CONTROL_TOKEN)
    throw new ToolreelError(
      'usage',
      '--control-port needs a token',
      'Set TOOLREEL_CONTROL_TOKEN to a long random value.',
    );
  const project = await loadProject(options);
  const port = options.port ?? (command.length > 0 ? undefined : (project.config.port ?? DEFAULT_PORT));
  const rotation = MODES[mode].rotatesSessions
    ? { idleSeconds, sessionCalls, pooled: command.length === 0 }
    : undefined;
  return runProxy(
    project,
    { ...options, recordCommand: recordCommandFor(project, options) },
    {
      gateway: { host, intercept, allowLoopback, port, rotation },
      run: (gateway, stop) => run(gateway, options, stop),
      conclude: (tally, plan) => conclude(tally, plan, options),
    },
  );
}
