import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch } from '../../support/project.js';
import { freePort } from '../../support/suite.js';

const FOLDER =
  process.env.TOOLREEL_TEST_PROGRAMS ||
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'toolreel-test-programs');

/** The path of a program that `scripts/install-programs.sh` installed under this name. */
export function installed(name, program = name) {
  const path = join(FOLDER, name, 'bin', program);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: scripts/install-programs.sh ${name}`);
  return path;
}

/** Starts a server and waits until `isReady` says so. It is killed by `stop`, or when the test ends. */
export async function startServer(program, args, options, isReady) {
  const { child, output, done } = launch(program, args, options);
  while (!(await isReady().catch(() => false))) {
    if (child.exitCode !== null || child.signalCode !== null) {
      throw new Error(`${program} ended before it was ready:\n${output.stderr}${output.stdout}`);
    }
    await sleep(100);
  }
  return {
    output,
    async stop() {
      child.kill('SIGKILL');
      await done;
    },
  };
}

export const answersOk = (url) => async () => (await fetch(url)).ok;

/** Runs a program to its end, and gives its stdout. */
export async function outputOf(program, args, options = {}) {
  const { code, stdout, stderr } = await launch(program, args, options).done;
  if (code !== 0) throw new Error(`${program} exited ${code}:\n${stderr}${stdout}`);
  return stdout;
}

/** `api('POST /path', body)` calls a JSON API directly, and throws unless it succeeds. */
export function jsonApi(base, headers = {}, send = fetch) {
  return async (line, body = undefined) => {
    const [method, path] = line.split(' ');
    const response = await send(base + path, {
      method,
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${line} was answered ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
}

export async function freePorts(count) {
  const ports = new Set();
  while (ports.size < count) ports.add(await freePort());
  return [...ports];
}
