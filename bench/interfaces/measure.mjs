// Runs the built command. A figure is { seconds, cpu, peakMb }: the wall time, and what Toolreel's own process used.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { freePort, scratch, TOOLREEL } from '../servers.mjs';

export const nodeFlags = ['--require', join(import.meta.dirname, 'usage.cjs')];
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

export function project(config = {}) {
  const dir = scratch();
  writeFileSync(join(dir, 'toolreel.yaml'), JSON.stringify(config));
  return dir;
}

export function launch(dir, args, env = {}) {
  const started = performance.now();
  const child = spawn(process.execPath, [...nodeFlags, TOOLREEL, ...args.map(String)], {
    cwd: dir,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  children.add(child);
  const [stderr, exited] = [text(child.stderr), once(child, 'exit')];
  const reports = createInterface(child.stdio[3])[Symbol.asyncIterator]();
  const read = async () => ({ ...JSON.parse((await reports.next()).value), at: performance.now() });
  const since = (before, after) => ({
    seconds: (after.at - before.at) / 1000,
    cpu: after.cpu - before.cpu,
    peakMb: after.peakMb,
  });
  const usage = () => child.kill('SIGUSR2') && read();
  const birth = { at: started, cpu: 0 };
  return {
    child,
    stderr,
    usage,
    sinceStart: async () => since(birth, await usage()),
    async timed(work) {
      const before = await usage();
      await work();
      return since(before, await usage());
    },
    async ended(code = 0, from = birth) {
      const [actual] = await exited;
      children.delete(child);
      assert.equal(actual, code, `toolreel ${args.join(' ')}: ${(await stderr).slice(-2000)}`);
      return since(from, await read());
    },
  };
}

/** One command from start to end. Its output must match `expected`. */
export async function command(dir, args, expected = /(?:)/) {
  const running = launch(dir, args);
  running.child.stdin.end();
  const [stdout, figure] = await Promise.all([text(running.child.stdout), running.ended()]);
  assert.match(stdout + (await running.stderr), expected);
  return { ...figure, stdout };
}

/** A serving command, once it listens. `start` and the result of `stop` are figures. */
export async function serve(dir, args, env) {
  const port = await freePort();
  const running = launch(dir, [...args, '--port', port], env);
  const url = `http://127.0.0.1:${port}`;
  const isUp = () =>
    request(`${url}/_toolreel/health`).then(
      ({ body }) => body.text(),
      () => false,
    );
  while (!(await isUp())) {
    if (running.child.exitCode !== null) throw new Error(await running.stderr);
    await sleep(5);
  }
  async function stop(code = 0) {
    const before = await running.usage();
    running.child.kill('SIGTERM');
    return running.ended(code, before);
  }
  return { ...running, port, url, start: await running.sinceStart(), stop };
}

export const sum = (...figures) => ({
  seconds: figures.reduce((total, { seconds }) => total + seconds, 0),
  cpu: figures.reduce((total, { cpu }) => total + cpu, 0),
  peakMb: Math.max(...figures.map(({ peakMb }) => peakMb)),
});

/** Serves, lets `agent(server)` work, and stops: all of it as one figure. */
export async function session(dir, args, agent) {
  const server = await serve(dir, args);
  await agent(server);
  return sum(await server.sinceStart(), await server.stop());
}

/** The wall time of work that is done outside Toolreel. */
export async function timed(act) {
  const started = performance.now();
  await act();
  return { seconds: (performance.now() - started) / 1000 };
}
