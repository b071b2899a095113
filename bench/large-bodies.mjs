// What a large JSON body adds to the peak memory of each command, as a multiple of its size, and the CPU time it takes.
// Names pick the scenarios that begin so. --megabytes N sets the size. --profile DIR keeps CPU profiles.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { markdownTable } from 'markdown-table';
import { request } from 'undici';
import { launch, nodeFlags, project } from './interfaces/measure.mjs';
import { range, startApi } from './interfaces/traffic.mjs';

const SECRET = 'Planted7q2Lm9Xc4Vb8Nn1Kd';
const AGENT = `
const body = fs.readFileSync('sent.json');
const headers = { 'content-type': 'application/json' };
fetch(process.env.TOOLREEL_URL + process.argv[1], { method: 'POST', headers, body })
  .then((response) => response.arrayBuffer())
  .then(() => console.log('done'));`;

const row = (n, word = 'plain') => ({ id: 1_000_000 + n, text: `A ${word} line of text`, tags: ['a'] });
const countIn = (bytes, one) => range(bytes / Buffer.byteLength(JSON.stringify(one)));
const rows = (bytes, word) => countIn(bytes, row(0, word)).map((n) => row(n, word));
const field = (n, noun = 'row') => [
  `${noun}-${1_000_000 + ((n * 7919) % 2_000_003)}`,
  { n: 1_000_000 + n, text: 'A line of some text' },
];

const keyed = (bytes, noun) =>
  Object.fromEntries([...countIn(bytes, field(0)).map((n) => field(n, noun)), ['api_key', SECRET]]);

const SHAPES = {
  rows: (bytes) => ({ rows: rows(bytes), api_key: SECRET }),
  list: (bytes) => [...rows(bytes), { api_key: SECRET }],
  keys: (bytes) => keyed(bytes, 'row'),
  // The search for secrets stops at each of these names.
  'secret-like-keys': (bytes) => keyed(bytes, 'key'),
  string: (bytes) => ({ text: 'A line.\n'.repeat(bytes / 9), api_key: SECRET }),
  'wide-rows': (bytes) => ({ rows: rows(bytes, '€'), api_key: SECRET }),
  'wide-string': (bytes) => ({ text: 'A line of text about 5 €.\n'.repeat(bytes / 29), api_key: SECRET }),
};
const anyText = { $regex: 'line of text' };
const SCENARIOS = {
  ...Object.fromEntries(
    Object.entries(SHAPES).flatMap(([name, shape]) => [
      [`${name}-request`, { sent: shape }],
      [`${name}-answer`, { answer: shape }],
    ]),
  ),
  'regex-request': {
    sent: SHAPES.rows,
    expect: { calls: [{ tool: 'POST /rows', args: { rows: anyText } }] },
  },
  'regex-answer': { answer: SHAPES.rows, expect: { saw: [{ tool: 'POST /rows', result: anyText }] } },
  'query-rows': { sent: SHAPES.rows, path: '/rows?page=1' },
  'query-keys': { sent: SHAPES.keys, path: '/rows?page=1' },
  'three-trials': { sent: SHAPES.rows, trials: 3 },
  miss: { sent: SHAPES.rows, resent: (body) => body.replace('"id":1000000', '"id":1'), code: 1 },
};

async function finished(dir, args, code) {
  const running = launch(dir, args);
  running.child.stdin.end();
  const [stdout, figure] = await Promise.all([text(running.child.stdout), running.ended(code)]);
  return { ...figure, stdout };
}

async function viewed(dir, target) {
  const running = launch(dir, ['view', target, '--no-open']);
  const { statusCode, body } = await request(String(await once(running.child.stdout, 'data')).trim());
  assert.equal(statusCode, 200);
  await body.text();
  running.child.kill('SIGTERM');
  return running.ended();
}

async function measure({ sent, answer, path = '/rows', expect, trials = 1, resent, code }, bytes) {
  const [sentText, answerText] = [sent, answer].map((shape) => JSON.stringify(shape?.(bytes) ?? {}));
  const agent = [process.execPath, '-e', AGENT, path];
  const dir = project({ agent, upstreams: { shop: await startApi(() => answerText) } });
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  writeFileSync(join(dir, 'evals/cases/a.yaml'), JSON.stringify({ input: 'Send it.', expect }));
  writeFileSync(join(dir, 'sent.json'), sentText);
  const record = await finished(dir, ['record', 'a', '--', ...agent]);
  if (resent) writeFileSync(join(dir, 'sent.json'), resent(sentText));
  const figures = {
    record,
    replay: await finished(dir, ['replay', 'a', '--', ...agent], code),
    eval: await finished(dir, ['eval', '--trials', trials, '--out', 'out'], code),
    'view a run': await viewed(dir, 'out'),
    'view a recording': await viewed(dir, 'a'),
  };
  rmSync(dir, { recursive: true });
  return { figures, megabytes: Buffer.byteLength(sentText + answerText) / 2 ** 20 };
}

const { values: flags, positionals: starts } = parseArgs({
  allowPositionals: true,
  options: { megabytes: { type: 'string', default: '59' }, profile: { type: 'string' } },
});
const idle = (await measure({}, 0)).figures;
if (flags.profile) nodeFlags.push('--cpu-prof', `--cpu-prof-dir=${resolve(flags.profile)}`);
const table = [['Scenario', ...Object.keys(idle)]];
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (starts.length > 0 && !starts.some((start) => name.startsWith(start))) continue;
  const { figures, megabytes } = await measure(scenario, flags.megabytes * 1e6);
  const cells = Object.entries(figures).map(
    ([command, { peakMb, cpu }]) =>
      `${((peakMb - idle[command].peakMb) / megabytes).toFixed(1)}x, ${cpu.toFixed(1)} s`,
  );
  table.push([name, ...cells]);
  console.error(`${name} (${(megabytes * 1.048576).toFixed(0)} MB): ${cells.join(' | ')}`);
}
console.log(markdownTable(table));
process.exit();
