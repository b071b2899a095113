// Times what a trial costs beyond starting its agent, one trial at a time.
// Usage: node bench/trials.mjs [cases] [trials a case]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const [cases = 50, trials = 20] = process.argv.slice(2).map(Number);
const bin = resolve(import.meta.dirname, '../dist/toolreel.js');
const dir = mkdtempSync(join(tmpdir(), 'toolreel-bench-'));
const AGENT = ['echo', '{"action":"refunded"}'];

function timeRun(...flags) {
  const started = performance.now();
  const { status, stderr } = spawnSync(process.execPath, [bin, 'run', '--concurrency', '1', ...flags], {
    cwd: dir,
  });
  if (status !== 0) throw new Error(String(stderr));
  return performance.now() - started;
}

async function timeAgent(count) {
  const started = performance.now();
  for (let done = 0; done < count; done++) {
    const child = spawn(AGENT[0], AGENT.slice(1));
    child.stdout.resume();
    await once(child, 'close');
  }
  return (performance.now() - started) / count;
}

mkdirSync(join(dir, 'evals/cases'), { recursive: true });
writeFileSync(
  join(dir, 'toolreel.yaml'),
  JSON.stringify({ agent: AGENT, upstreams: { shop: 'https://shop.example' } }),
);
for (let id = 0; id < cases; id++)
  writeFileSync(join(dir, `evals/cases/case-${id}.yaml`), 'input: Refund order 7.\nrecordings: []\n');
try {
  const count = cases * trials;
  const start = timeRun('--case', 'case-0', '--trials', '1');
  const trial = (timeRun('--trials', String(trials)) - start) / (count - 1);
  const agent = await timeAgent(Math.min(count, 1000));
  console.log(`a run of one trial: ${start.toFixed(0)} ms`);
  console.log(
    `each of ${count} trials: ${trial.toFixed(2)} ms, of which starting the agent: ${agent.toFixed(2)} ms`,
  );
  console.log(`overhead: ${(trial - agent).toFixed(2)} ms a trial`);
} finally {
  rmSync(dir, { recursive: true });
}
