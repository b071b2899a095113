// Times every interface through the built command, at a usual size and at ten times that, and checks the answers.
// --only NAME (repeatable) picks areas. --cpu shows Toolreel's CPU time, for a busy machine. --profile DIR keeps CPU profiles.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { markdownTable } from 'markdown-table';
import { nodeFlags } from './measure.mjs';
import { measureMemory } from './memory.mjs';

const AREAS = [
  'misses',
  'writes',
  'takes',
  'bodies',
  'streams',
  'cookies',
  'models',
  'mcp',
  'intercept',
  'files',
  'trials',
  'grade',
  'upkeep',
  'help',
  'memory',
];

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', multiple: true, default: AREAS },
    cpu: { type: 'boolean' },
    profile: { type: 'string' },
  },
});
if (!flags.only.every((name) => AREAS.includes(name))) {
  console.error(`--only takes one of: ${AREAS.join(', ')}`);
  process.exit(2);
}
if (flags.profile) nodeFlags.push('--cpu-prof', `--cpu-prof-dir=${resolve(flags.profile)}`);

const shown = (value, digits = 0) =>
  Number.isFinite(value) ? value.toLocaleString('en', { maximumFractionDigits: digits }) : '';
const msOf = (figure) => 1000 * figure?.[flags.cpu ? 'cpu' : 'seconds'];
const shownMs = (figure) => shown(msOf(figure), msOf(figure) < 10 ? 1 : 0);

async function rowsOf(area) {
  const { usual, measure } = await import(`./${area}.mjs`);
  const small = await measure(usual);
  const large = usual ? await measure(10 * usual) : {};
  return Object.entries(small).map(([label, figure]) => [
    label,
    shown(usual),
    shownMs(figure),
    shownMs(large[label]),
    shown(msOf(large[label]) / msOf(figure), 1),
    shown((large[label] ?? figure).peakMb),
  ]);
}

const rows = [];
for (const area of flags.only.filter((name) => name !== 'memory')) {
  console.error(area);
  rows.push(...(await rowsOf(area)));
}
const unit = flags.cpu ? 'CPU ms' : 'ms';
const head = ['Work', 'N', `${unit} at N`, `${unit} at 10 N`, 'Ratio', 'Peak MB'];
if (rows.length > 0) console.log(`${markdownTable([head, ...rows], { align: [...'lrrrrr'] })}\n`);

if (flags.only.includes('memory')) {
  console.error('memory');
  const series = Object.entries(await measureMemory());
  const shares = series[0][1].map((_, step, all) => `${(100 * (step + 1)) / all.length}%`);
  const lines = series.map(([label, megabytes]) => [label, ...megabytes.map((value) => shown(value))]);
  console.log(markdownTable([['Resident MB, after this share of', ...shares], ...lines]));
}
process.exit();
