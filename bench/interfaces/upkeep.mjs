import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command } from './measure.mjs';
import { recordedSearches } from './traffic.mjs';

const moduleUrl = (name) => JSON.stringify(new URL(`../${name}.mjs`, import.meta.url));
const AGENT = `
  const { load, inOrder } = await import(${moduleUrl('load')});
  const { calls } = await import(${moduleUrl('workload')});
  await load(new URL(process.env.TOOLREEL_URL).port, inOrder(calls(Number(process.argv[1]))));`;

async function measure(size) {
  const dir = await recordedSearches(size, {
    agent: [process.execPath, '--input-type=module', '-e', AGENT, String(size / 2)],
    tools: { search: { http: 'POST /v1/tools/search', readOnly: true } },
  });
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  writeFileSync(join(dir, 'evals/cases/default.yaml'), 'input: Search.\n');
  await command(dir, ['run', '--trials', 2]);
  const drift = ['drift', '--only', 'api', '--max-calls', size, '--max-credits', size];
  process.env.TOOLREEL_SECRET_SHOP_AUTHORIZATION = 'bench-key-0123456789';
  return {
    '`drift` over N reads': await command(dir, drift, RegExp(`No drift in ${size} checks`)),
    '`prune --apply` of half of N calls': await command(
      dir,
      ['prune', '--apply'],
      RegExp(`Removed ${size / 2} calls`),
    ),
  };
}

export const benchmarks = { upkeep: { size: 500, measure } };
