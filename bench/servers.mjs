import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inOrder, load } from './load.mjs';

export const TOOLREEL = resolve(import.meta.dirname, '../dist/toolreel.js');
const START_LIMIT_MS = 120_000;

const root = mkdtempSync(join(tmpdir(), 'toolreel-bench-'));
const children = new Set();
process.on('SIGINT', () => process.exit(130));
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});

export const scratch = () => mkdtempSync(join(root, 'case-'));

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts `command(port)`, and times it up to its first right answer to `probe`. */
export async function startServer(command, cwd, probe, env = {}) {
  const port = await freePort();
  const [program, ...args] = command(port).map(String);
  const started = performance.now();
  const child = spawn(program, args, { cwd, stdio: 'ignore', env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  children.add(child);
  for (;;) {
    const failure = await load(port, inOrder([probe]), { connections: 1 }).then(
      () => undefined,
      (error) => error,
    );
    if (!failure) break;
    if (child.exitCode !== null || performance.now() - started > START_LIMIT_MS)
      throw new Error(`${args.join(' ')}: ${failure.message}`);
    await sleep(2);
  }
  return {
    port,
    startSeconds: (performance.now() - started) / 1000,
    megabytes: () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024,
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
      children.delete(child);
    },
  };
}
