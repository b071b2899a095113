import { resolve } from 'node:path';
import { explain, ToolreelError } from '../../base/errors.js';
import { printable } from '../../base/text/terminal.js';
import { loadProject } from '../../project/config/project.js';
import { startProxy } from '../../proxy/start.js';
import { commentary } from '../serve/commentary.js';
import { type CheckedOptions, checkSessionOptions } from './options.js';
import { RunningSession } from './running-session.js';
import type { Session, SessionOptions } from './types.js';

async function open(options: CheckedOptions): Promise<Session> {
  const { cwd, manifest, ca, intercept, allowLoopback, overrides, never, approved } = options;
  // A proxy of its own: a session that replays has no way out, even beside one that records.
  const gateway = await startProxy(await loadProject(options), {
    ...options,
    recordings: options.recording,
    upstreams: options.upstream,
    manifest: manifest && resolve(cwd, manifest),
    ca: ca && resolve(cwd, ca),
    gateway: () => ({
      intercept,
      allowLoopback,
      rules: { overrides, never, approved },
      oneSession: true,
      ...commentary(),
    }),
  });
  try {
    return new RunningSession(gateway, options);
  } catch (error) {
    await gateway.close(false);
    await gateway.runtime.close();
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
