import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { command, project } from './measure.mjs';
import { range } from './traffic.mjs';

const TRIALS = 10;
const AGENT = ['echo', '{"action":"refunded"}'];

async function measure(size) {
  const dir = project({ agent: AGENT, upstreams: { shop: 'http://127.0.0.1:9' } });
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  for (const id of range(size / TRIALS))
    writeFileSync(
      join(dir, `evals/cases/case-${id}.yaml`),
      'input: Refund order 7.\nrecordings: []\nexpect: { answer: { action: refunded } }\n',
    );
  const run = (...flags) => command(dir, ['run', '--concurrency', 1, ...flags]);
  const one = await run('--case', 'case-0', '--trials', 1);
  const all = await run('--trials', TRIALS);
  await command(dir, ['grade', all.stdout.trim()]);
  const { cases } = JSON.parse(readFileSync(resolve(dir, all.stdout.trim(), 'summary.json')));
  assert.deepEqual(
    Object.values(cases).map(({ pass }) => pass),
    Array(size / TRIALS).fill(TRIALS),
  );

  // From a small process: the time that a fork takes grows with its parent's memory.
  const loop = `for (let n = 1; n < ${size}; n++) child_process.execFileSync('${AGENT[0]}', [])`;
  const timer = `const started = performance.now(); ${loop}; process.send(performance.now() - started)`;
  const [agentsMs] = await once(
    spawn(process.execPath, ['-e', timer], { stdio: [0, 1, 2, 'ipc'] }),
    'message',
  );
  return {
    '`run` of N trials, one at a time': all,
    '`run`: overhead a trial, beyond starting the agent': {
      seconds: (all.seconds - one.seconds - agentsMs / 1000) / (size - 1),
      cpu: (all.cpu - one.cpu) / (size - 1),
    },
  };
}

export const benchmarks = { trials: { size: 50, measure } };
