import { resolve } from 'node:path';
import { explain, ToolreelError } from '../../base/errors.js';
import { printable, say } from '../../base/text/terminal.js';
import { loadProject } from '../../project/config/project.js';
import { Gateway } from '../../proxy/gateway.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { Runtime } from '../../proxy/runtime.js';
import { goesLive, planSessions, type SessionPlan } from '../../proxy/session/plan.js';
import { commentary } from '../serve/commentary.js';
import { type CheckedOptions, checkSessionOptions } from './options.js';
import { RunningSession } from './running-session.js';
import type { Session, SessionOptions } from './types.js';

async function setupFor(options: CheckedOptions): Promise<SessionPlan> {
  const { cwd, manifest, ca } = options;
  const project = await loadProject(options);
  recoverInterrupted(project);
  return planSessions(project, {
    ...options,
    recordings: options.recording,
    upstreams: options.upstream,
    manifest: manifest && resolve(cwd, manifest),
    ca: ca && resolve(cwd, ca),
  });
}

async function open(options: CheckedOptions): Promise<Session> {
  const { intercept, overrides, never, approved } = options;
  const setup = await setupFor(options);
  // A runtime of its own: a session that replays has no way out, even beside one that records.
  const runtime = await Runtime.start(setup.project, { live: goesLive(setup) });
  let gateway: Gateway | undefined;
  try {
    const rules = { overrides, never, approved };
    gateway = await Gateway.open(runtime, setup, { intercept, rules, oneSession: true, ...commentary() });
    for (const note of setup.notes) say(note);
    return new RunningSession(gateway, options);
  } catch (error) {
    await gateway?.close(false);
    await runtime.close();
    throw error;
  }
}

/** Starts recording or replaying in this process, on free ports. Close the session to learn how it went. */
export async function startSession(options: SessionOptions = {}): Promise<Session> {
  try {
    return await open(checkSessionOptions(options));
  } catch (error) {
    if (!(error instanceof ToolreelError)) throw error;
    // A test runner prints the message alone, so the next step has to be in it.
    throw new ToolreelError(error.code, printable(explain(error)), undefined, {
      exitCode: error.exitCode,
      cause: error,
    });
  }
}
