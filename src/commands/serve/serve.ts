import { existsSync, statSync } from 'node:fs';
import { ToolreelError } from '../../base/errors.js';
import { loadFrugally } from '../../base/processes/memory.js';
import { catchStopSignals } from '../../base/processes/signals.js';
import { runWrapped } from '../../base/processes/wrapped.js';
import { shellWords } from '../../base/text/shell.js';
import { say } from '../../base/text/terminal.js';
import { loadProject, type ProjectOptions } from '../../project/config/project.js';
import { reachableHost } from '../../proxy/edges/http/addresses.js';
import { DEFAULT_PORT, Gateway } from '../../proxy/gateway.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { Runtime } from '../../proxy/runtime.js';
import { goesLive, type PlanOptions, planSessions, type SessionPlan } from '../../proxy/session/plan.js';
import { describeCounts, describeMisses } from '../../proxy/session/wording.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { commentary } from './commentary.js';
import { TrajectoryFile } from './trajectory-file.js';

export interface ServeOptions extends ProjectOptions, PlanOptions {
  /** With one, Toolreel runs it and ends with it. */
  command: readonly string[];
  host?: string;
  port?: number;
  controlPort?: number;
  trajectory?: string;
  allowNoCalls?: boolean;
  log?: boolean;
  idleSeconds?: number;
  sessionCalls?: number;
  intercept?: boolean;
}

export function checkServeOptions({ controlPort, trajectory }: ServeOptions): void {
  if (controlPort !== undefined && !process.env.TOOLREEL_CONTROL_TOKEN) {
    throw new ToolreelError(
      'usage',
      '--control-port needs a token',
      'Set TOOLREEL_CONTROL_TOKEN to a long random value.',
    );
  }
  if (trajectory && existsSync(trajectory) && statSync(trajectory).isDirectory()) {
    throw new ToolreelError('usage', `--trajectory ${trajectory}: is a folder`, 'Give the name of a file.');
  }
}

async function openControlApi(gateway: Gateway, port: number, options: ServeOptions): Promise<string> {
  const { controlApi } = await import('../../proxy/edges/control.js');
  const { setup, runtime, addresses } = gateway;
  const setups = new Map<string, SessionPlan>();
  const setupFor = async (recordings: string[]): Promise<SessionPlan> => {
    const known =
      setups.get(recordings.join()) ?? (await planSessions(setup.project, { ...options, recordings }));
    setups.set(recordings.join(), known);
    return known;
  };
  const listener = await runtime.router.listen(
    addresses.host,
    port,
    controlApi(gateway, process.env.TOOLREEL_CONTROL_TOKEN ?? '', setupFor),
  );
  gateway.own(listener);
  return `control API on http://${reachableHost(addresses.host)}:${listener.port}`;
}

/** Says how it went, and gives Toolreel's own exit code. */
export function conclude(
  { tally, setup }: Gateway,
  { command, allowNoCalls, recordings, intercept }: ServeOptions,
  recordCommand?: string,
): number {
  if (command.length > 0 && tally.isIdle && setup.expectsCalls && !allowNoCalls) {
    tally.findings.add(
      'the command made no call through the proxy, although every take has some: it may have called the live API.\n' +
        'Point the agent at TOOLREEL_URL, or use --intercept. If no call is right, pass --allow-no-calls.',
    );
  }
  say(
    setup.mode === 'record' && tally.calls === 0
      ? 'no call was made, so nothing was recorded'
      : describeCounts(tally),
  );
  if (tally.outcomes.unrecorded > 0) {
    const again = shellWords([
      'toolreel',
      'record',
      ...recordings.slice(0, 1),
      '--reuse',
      ...(intercept ? ['--intercept'] : []),
      ...(command.length > 0 ? ['--', ...command] : []),
    ]);
    say(describeMisses(tally, recordCommand ?? new Redactor(setup.secrets).text(again)));
  }
  for (const message of [...tally.findings, ...(tally.fault ? [tally.fault] : [])]) say(message);
  return tally.exitCode;
}

async function run(gateway: Gateway, options: ServeOptions, stop: Promise<NodeJS.Signals>): Promise<number> {
  const { setup, addresses, runtime } = gateway;
  const control =
    options.controlPort === undefined ? [] : [await openControlApi(gateway, options.controlPort, options)];
  void runtime.journal.owner;
  for (const note of setup.notes) say(note);
  if (options.command.length > 0) {
    for (const line of control) say(line);
    return runWrapped(options.command, gateway.environment(process.env), stop);
  }
  const { forwardProxy } = gateway;
  if (forwardProxy)
    control.push(`forward proxy on ${forwardProxy.url}`, `its CA is ${forwardProxy.certificateFile}`);
  const listening = addresses.all.map((address) => `${address.upstream.name} on ${addresses.url(address)}`);
  say(
    [
      [setup.mode, ...options.recordings.map((name) => `"${name}"`), 'is ready; stop it with Ctrl-C'].join(
        ' ',
      ),
      ...listening,
      ...control,
    ].join('\n'),
  );
  await stop;
  return 0;
}

/** `record`, `replay` and `observe`: around a command, or until a signal. Gives the exit code. */
export async function serve(options: ServeOptions): Promise<number> {
  checkServeOptions(options);
  const project = await loadProject(options);
  recoverInterrupted(project);
  const load = (): Promise<SessionPlan> => planSessions(project, options);
  const setup = await (options.mode === 'replay' ? loadFrugally(load) : load());
  const runtime = await Runtime.start(project, { live: goesLive(setup), log: options.log });
  const signals = catchStopSignals();
  try {
    const port =
      options.port ?? (options.command.length > 0 ? undefined : (project.config.port ?? DEFAULT_PORT));
    const file = options.trajectory ? new TrajectoryFile(options.trajectory, runtime) : undefined;
    const { idleSeconds, sessionCalls } = options;
    const rotation = { idleSeconds, sessionCalls, pooled: options.command.length === 0 };
    const gateway = await Gateway.open(runtime, setup, {
      host: options.host,
      intercept: options.intercept,
      port,
      ...commentary(),
      // The journal drops old sessions in time, so each goes to the file as it ends.
      ...(setup.mode === 'observe' && { rotation, onClosed: (session) => file?.add(session) }),
    });
    let commandCode: number | undefined;
    try {
      commandCode = await run(gateway, options, signals.received);
    } finally {
      await gateway.close(commandCode === 0);
    }
    const ownCode = conclude(gateway, options);
    for (const session of gateway.history) file?.add(session);
    await file?.close();
    return commandCode || ownCode;
  } finally {
    await runtime.close();
    signals.release();
  }
}
