import { existsSync, statSync } from 'node:fs';
import { ToolreelError } from '../../base/errors.js';
import { catchStopSignals } from '../../base/processes/signals.js';
import { say } from '../../base/text/terminal.js';
import { optionsFinding, type Project, tuneCommandLine } from '../../project/config/project.js';
import type { Gateway, GatewayOptions } from '../../proxy/gateway.js';
import type { RuntimeOptions } from '../../proxy/runtime.js';
import type { PlanOptions, SessionPlan } from '../../proxy/session/plan.js';
import type { SessionTally } from '../../proxy/session/tally.js';
import { describeCounts, describeFindings, describeMisses } from '../../proxy/session/wording.js';
import { startProxy } from '../../proxy/start.js';
import { commentary } from './commentary.js';
import { TrajectoryFile } from './trajectory-file.js';

/** What the commands that run one proxy have in common. */
export interface ProxyRunOptions extends PlanOptions, RuntimeOptions {
  /** A file for the trajectory. */
  trajectory?: string;
}

export interface ProxyJob {
  gateway: GatewayOptions;
  /** Serves until the agent has ended or `stop` settles. Gives the agent's exit code. */
  run(gateway: Gateway, stop: Promise<NodeJS.Signals>): Promise<number>;
  /** Says how it went, and gives Toolreel's own exit code. */
  conclude(tally: SessionTally, plan: SessionPlan): number;
}

/** Runs the proxy for the length of a job, and gives the exit code. */
export async function runProxy(project: Project, options: ProxyRunOptions, job: ProxyJob): Promise<number> {
  const { trajectory } = options;
  if (trajectory && existsSync(trajectory) && statSync(trajectory).isDirectory())
    throw new ToolreelError('usage', `--trajectory ${trajectory}: is a folder`, 'Give the name of a file.');
  let file: TrajectoryFile | undefined;
  const gateway = await startProxy(project, {
    ...options,
    isOwnProcess: true,
    gateway(runtime) {
      file = trajectory ? new TrajectoryFile(trajectory, runtime) : undefined;
      // The journal drops old sessions in time, so each that ends by itself goes to the file at once.
      const rotating: GatewayOptions = { onClosed: (session) => file?.add(session) };
      return { ...commentary(), ...job.gateway, ...(job.gateway.rotation && rotating) };
    },
  });
  const signals = catchStopSignals();
  try {
    let agentCode: number | undefined;
    try {
      agentCode = await job.run(gateway, signals.received);
    } finally {
      await gateway.close(agentCode === 0);
    }
    const ownCode = job.conclude(gateway.sessions.tally, gateway.plan);
    for (const session of gateway.sessions.history) file?.add(session);
    await file?.close();
    return agentCode || ownCode;
  } finally {
    await gateway.runtime.close();
    signals.release();
  }
}

/** Says what a proxy's sessions came to, and gives the exit code for that. `recordAgain` records what is missing. */
export function concludeSessions(tally: SessionTally, plan: SessionPlan, recordAgain: string): number {
  say(
    plan.rules.savesTakes && tally.calls === 0 && !tally.fault
      ? 'no call was made, so nothing was recorded'
      : describeCounts(tally),
  );
  if (tally.outcomes.unrecorded > 0)
    say(describeMisses(tally, recordAgain, tuneCommandLine(optionsFinding(plan.project))));
  for (const message of [...describeFindings(tally), ...(tally.fault ? [tally.fault] : [])]) say(message);
  return tally.exitCode;
}
