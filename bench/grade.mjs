// Times grade, report and gate on a made-up run, and gives each command's peak memory.
// Usage: node bench/grade.mjs [cases] [trials a case] [bytes a result]
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { buildSync } from 'esbuild';
import { timePage } from './report-page.mjs';

const [cases = 500, trials = 20, resultBytes = 500] = process.argv.slice(2).map(Number);
const CALLS = 10;
const root = resolve(import.meta.dirname, '..');
const dir = mkdtempSync(join(tmpdir(), 'toolreel-bench-'));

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

function loadRunFormat() {
  const modules = ['config/project', 'config/cases', 'runs/lifecycle', 'runs/trial'];
  const contents = modules.map((name) => `export * from './src/${name}.ts';`).join('\n');
  const outfile = join(dir, 'run-format.cjs');
  buildSync({ stdin: { contents, resolveDir: root }, bundle: true, platform: 'node', outfile });
  return import(outfile).then((loaded) => loaded.default);
}

async function writeRun() {
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  writeFileSync(join(dir, 'toolreel.yaml'), 'agent: "true"\ntools: { refund: { price: 10 } }\n');
  for (let id = 0; id < cases; id++) writeFileSync(join(dir, `evals/cases/case-${id}.yaml`), CASE);
  const format = await loadRunFormat();
  const project = await format.loadProject({ cwd: dir });
  const open = format.startRun(project, {
    cases: format.loadCases(project),
    manifests: { shared: { hash: '', tools }, upstreams: {} },
    trials: () => trials,
    out: join(dir, 'run'),
  });
  const trajectory = Array.from({ length: CALLS }, (_, at) => ({
    seq: at + 1,
    upstream: 'shop',
    ...(at < CALLS - 1 ? { tool: 'get_order', effect: 'read' } : { tool: 'refund', effect: 'write' }),
    args: { order_id: 7 },
    outcome: 'replayed',
    status: 200,
    result: { status: 'lost', note: 'x'.repeat(resultBytes) },
  }));
  for (const slot of format.slotsOf(open.run)) {
    const answer = { action: slot.trial % 10 === 9 ? 'denied' : 'refunded' };
    format.writeTrial(open.dir, slot, { record: { latencyMs: 100, answer }, trajectory });
  }
  format.finishRun(project, open);
}

function time(...args) {
  const peak = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const started = performance.now();
  const { status, stderr } = spawnSync(
    process.execPath,
    ['--import', peak, join(root, 'dist/toolreel.js'), ...args],
    { cwd: dir, encoding: 'utf8' },
  );
  if (status !== 0) throw new Error(stderr);
  const seconds = (performance.now() - started) / 1000;
  console.log(`${args[0]}: ${seconds.toFixed(2)} s, ${Math.round(Number(stderr) / 1024)} MB`);
}

try {
  await writeRun();
  console.log(`${cases * trials} trials of ${CALLS} calls, ${resultBytes} bytes a result`);
  time('grade', 'run');
  time('gate', 'run', '--min-pass-rate', '0.5');
  time('report', 'run');
  await timePage(join(dir, 'run/report.html'));
} finally {
  rmSync(dir, { recursive: true, force: true });
}
