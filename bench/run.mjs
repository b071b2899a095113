// Toolreel beside its peers and bare node:http, interleaved in one run.
// Flags: --install, --rounds N, --seconds N, --only NAME, --shape small|nested|paths.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bare, installedPeers, toolreel } from './contenders.mjs';
import { atRandom, inOrder, load, median } from './load.mjs';
import { scratch, startServer } from './servers.mjs';
import { call, calls } from './workload.mjs';

const { values: flags } = parseArgs({
  options: {
    install: { type: 'boolean' },
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '3' },
    only: { type: 'string' },
    shape: { type: 'string', default: 'small' },
  },
});
const seconds = Number(flags.seconds);
const peers = installedPeers(flags.install).filter(({ name }) => !flags.only || name === flags.only);
const SIZES = flags.shape === 'small' ? [100, 10_000, 100_000] : [100, 10_000];
const workload = calls(100_000, flags.shape);

const api = await startServer(
  (port) => [process.execPath, join(import.meta.dirname, 'bare.mjs'), port],
  '.',
  call(0),
);
const apiUrl = `http://127.0.0.1:${api.port}`;
const unchecked = ({ body }) => ({ body });

async function recordingOf(contender, size) {
  const dir = scratch();
  if (contender.fill) contender.fill(dir, workload.slice(0, size));
  else {
    const server = await startServer((port) => contender.record(port, apiUrl, dir), dir, workload[0]);
    await load(server.port, inOrder(workload.slice(1, size)));
    await server.stop('SIGTERM');
  }
  return dir;
}

async function measureReplay({ contender, size, dir }) {
  const known = contender === bare ? workload.slice(0, size).map(unchecked) : workload.slice(0, size);
  const server = await startServer((port) => contender.replay(port, apiUrl, dir), dir, known[0]);
  await load(server.port, atRandom(known), { seconds });
  const { rate } = await load(server.port, atRandom(known), { seconds });
  const { p50 } = await load(server.port, atRandom(known), { seconds: seconds / 3, connections: 1 });
  const figures = { rate, p50, start: server.startSeconds, megabytes: server.megabytes() };
  await server.stop();
  return figures;
}

/** From a cold start, with every call new. */
async function measureRecord({ contender }) {
  const dir = scratch();
  const server = await startServer((port) => contender.record(port, apiUrl, dir), dir, workload[0]);
  const { rate } = await load(server.port, inOrder(workload.slice(1)), { seconds });
  await server.stop();
  return { rate };
}

const cells = [toolreel, ...peers].map((contender) => ({
  contender,
  size: 'record',
  measure: measureRecord,
  rounds: [],
}));
for (const size of SIZES) {
  for (const contender of size < 100_000 ? [toolreel, bare, ...peers] : [toolreel]) {
    cells.push({
      contender,
      size,
      dir: await recordingOf(contender, size),
      measure: measureReplay,
      rounds: [],
    });
  }
}
for (let round = 1; round <= Number(flags.rounds); round++) {
  console.error(`round ${round} of ${flags.rounds}`);
  for (const cell of cells) cell.rounds.push(await cell.measure(cell));
}
await api.stop();

function figure(contender, size, name) {
  const cell = cells.find((candidate) => candidate.contender === contender && candidate.size === size);
  return cell && median(cell.rounds.map((figures) => figures[name]));
}
const ours = (size, name = 'rate') => figure(toolreel, size, name);
const best = (size, name, pick) => pick(...peers.map((peer) => figure(peer, size, name)));
const shown = (value, digits = 0) => value?.toLocaleString('en', { maximumFractionDigits: digits }) ?? '-';

console.log(
  '| | Replay/s, 100 | Replay/s, 10,000 | Record/s | p50 ms, 100 | Start s, 100 | Start s, 10,000 | MB, 10,000 |\n|---|---|---|---|---|---|---|---|',
);
for (const contender of [toolreel, ...peers, bare]) {
  const at = (size, name, digits) => shown(figure(contender, size, name), digits);
  const row = [
    at(100, 'rate'),
    at(10_000, 'rate'),
    at('record', 'rate'),
    at(100, 'p50', 2),
    at(100, 'start', 2),
    at(10_000, 'start', 2),
    at(10_000, 'megabytes'),
  ];
  console.log(`| ${contender.name} | ${row.join(' | ')} |`);
}

const RATIOS = {
  'Replay at 100, over the fastest peer': ours(100) / best(100, 'rate', Math.max),
  'Replay at 10,000, over the fastest peer': ours(10_000) / best(10_000, 'rate', Math.max),
  'Replay at 10,000, over bare node:http': ours(10_000) / figure(bare, 10_000, 'rate'),
  'Replay at 100,000, over our rate at 100': ours(100_000) / ours(100),
  'Record, over the fastest peer': ours('record') / best('record', 'rate', Math.max),
  'Start at 100, over the fastest peer': ours(100, 'start') / best(100, 'start', Math.min),
  'Start at 10,000, over the fastest peer': ours(10_000, 'start') / best(10_000, 'start', Math.min),
};
console.log('\n| Ratio | Measured |\n|---|---|');
for (const [name, value] of Object.entries(RATIOS))
  if (!Number.isNaN(value)) console.log(`| ${name} | ${shown(value, 2)} |`);
