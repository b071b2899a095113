// Times every interface through the built command, at a size N and at ten times that, and checks the answers.
// --only NAME (repeatable) picks the benchmarks whose names begin so. --size N sets N. --cpu shows Toolreel's CPU time,
// for a busy machine. --profile DIR keeps CPU profiles. The table goes to stdout, and progress to stderr.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { markdownTable } from 'markdown-table';
import { nodeFlags, timed } from './measure.mjs';
import { measureMemory } from './memory.mjs';

const FILES = [
  'misses',
  'tune',
  'explore',
  'own-tools',
  'writes',
  'takes',
  'bulk-writes',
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
];
/** No benchmark takes nearly so long, unless it hangs. */
const LIMIT_SECONDS = 600;

const modules = await Promise.all(FILES.map((file) => import(`./${file}.mjs`)));
const benchmarks = modules.flatMap((module) => Object.entries(module.benchmarks));

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', multiple: true },
    size: { type: 'string' },
    cpu: { type: 'boolean' },
    profile: { type: 'string' },
  },
});
const names = [...benchmarks.map(([name]) => name), 'memory'];
if (flags.only?.some((start) => !names.some((name) => name.startsWith(start)))) {
  console.error(`--only takes one of these names, or its beginning: ${names.join(', ')}`);
  process.exit(2);
}
if (flags.size !== undefined && !(flags.only && /^[1-9]\d*$/.test(flags.size))) {
  console.error('--size takes a whole number, and needs --only');
  process.exit(2);
}
if (flags.profile) nodeFlags.push('--cpu-prof', `--cpu-prof-dir=${resolve(flags.profile)}`);

const shown = (value, digits = 0) =>
  Number.isFinite(value) ? value.toLocaleString('en', { maximumFractionDigits: digits }) : '';
const msOf = (figure) => 1000 * figure?.[flags.cpu ? 'cpu' : 'seconds'];
const shownMs = (figure) => shown(msOf(figure), msOf(figure) < 10 ? 1 : 0);

async function rowsOf(name, { size: usual, measure }) {
  const size = usual && Number(flags.size ?? usual);
  const small = await measure(size);
  const large = size ? await measure(10 * size) : {};
  return Object.entries(small).map(([label, figure], at) => [
    at === 0 ? `\`${name}\`` : '',
    label,
    shown(size),
    shownMs(figure),
    shownMs(large[label]),
    shown(msOf(large[label]) / msOf(figure), 1),
    shown((large[label] ?? figure).peakMb),
  ]);
}

const rows = [];

function printRows() {
  const unit = flags.cpu ? 'CPU ms' : 'ms';
  const head = ['Name', 'Work', 'N', `${unit} at N`, `${unit} at 10 N`, 'Ratio', 'Peak MB'];
  if (rows.length > 0) console.log(markdownTable([head, ...rows], { align: [...'llrrrrr'] }));
}

/** A wrong answer or a hang ends the run, and the rows so far are still printed. */
async function attempt(name, work) {
  const fail = (cause) => {
    printRows();
    console.error(`${name} failed:`, cause);
    process.exit(1);
  };
  const limit = setTimeout(fail, LIMIT_SECONDS * 1000, `it did not end in ${LIMIT_SECONDS} s`);
  const { seconds } = await timed(work).catch(fail);
  clearTimeout(limit);
  console.error(`${name}: ${shown(seconds, 1)} s`);
}

async function printMemory() {
  const series = Object.entries(await measureMemory());
  const shares = series[0][1].map((_, step, all) => `${(100 * (step + 1)) / all.length}%`);
  const lines = series.map(([label, megabytes]) => [label, ...megabytes.map((value) => shown(value))]);
  console.log(markdownTable([['Resident MB, after this share of', ...shares], ...lines]));
}

const isChosen = (name) => flags.only?.some((start) => name.startsWith(start));

for (const [name, benchmark] of benchmarks)
  if (isChosen(name) ?? true) await attempt(name, async () => rows.push(...(await rowsOf(name, benchmark))));
// It takes minutes, so it runs only when it is named.
if (isChosen('memory')) await attempt('memory', printMemory);
printRows();
process.exit();
