// Grade, gate and report, on a made-up run.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { command, project } from './measure.mjs';
import { timePage } from './report-page.mjs';

const [TRIALS, CALLS, RESULT_BYTES] = [20, 10, 500];
const root = resolve(import.meta.dirname, '../..');

const CASE = `input: Refund order 7.
expect:
  calls: [{ tool: get_order, args: { order_id: 7 } }, { tool: refund }]
  order: listed
  otherCalls: reads
  saw: [{ tool: get_order, result: { status: lost } }]
  budget: { calls: ${CALLS}, credits: 30 }
  answer: { action: refunded }
`;
const inputSchema = { type: 'object', properties: { order_id: { type: 'integer' } }, required: ['order_id'] };
const tools = ['get_order', 'refund'].map((name) => ({ name, description: '', inputSchema }));

function loadRunFormat(dir) {
  const modules = [
    'project/config/project',
    'project/config/cases',
    'evaluation/runs/lifecycle',
    'evaluation/runs/trial',
  ];
  const contents = modules.map((name) => `export * from './src/${name}.js';`).join('\n');
  const outfile = join(dir, 'run-format.cjs');
  buildSync({ stdin: { contents, resolveDir: root }, bundle: true, platform: 'node', outfile });
  return import(outfile).then((loaded) => loaded.default);
}

async function writeRun(dir, cases) {
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  for (let id = 0; id < cases; id++) writeFileSync(join(dir, `evals/cases/case-${id}.yaml`), CASE);
  const format = await loadRunFormat(dir);
  const loaded = await format.loadProject({ cwd: dir });
  const open = format.startRun(loaded, {
    cases: format.loadCases(loaded),
    manifests: { shared: { hash: '', tools }, upstreams: {} },
    trials: () => TRIALS,
    out: join(dir, 'run'),
  });
  const trajectory = Array.from({ length: CALLS }, (_, at) => ({
    seq: at + 1,
    upstream: 'shop',
    ...(at < CALLS - 1 ? { tool: 'get_order', effect: 'read' } : { tool: 'refund', effect: 'write' }),
    args: { order_id: 7 },
    outcome: 'replayed',
    status: 200,
    result: { status: 'lost', note: 'x'.repeat(RESULT_BYTES) },
  }));
  for (const slot of format.slotsOf(open.run)) {
    const answer = { action: slot.trial % 10 === 9 ? 'denied' : 'refunded' };
    format.writeTrial(open.dir, slot, { record: { latencyMs: 100, answer }, trajectory });
  }
  format.finishRun(loaded, open);
}

async function measure(size) {
  const dir = project({ agent: 'true', tools: { refund: { price: 10 } } });
  await writeRun(dir, size / TRIALS);
  const graded = await command(dir, ['grade', 'run']);
  assert.equal(JSON.parse(readFileSync(join(dir, 'run/summary.json'))).passRate.toFixed(3), '0.900');
  return {
    [`\`grade\` of N trials of ${CALLS} calls`]: graded,
    '`gate` of N trials': await command(dir, ['gate', 'run', '--min-pass-rate', 0.5], /pass/i),
    '`report` of N trials': await command(dir, ['report', 'run']),
    ...(await timePage(join(dir, 'run/report.html'))),
  };
}

export const benchmarks = { grade: { size: 500, measure } };
