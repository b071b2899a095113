import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { command, project, serve, session } from './measure.mjs';
import { history, ordersApi, SCOPED } from './orders.mjs';
import { addNote, readOrders, recordRuns, shopProject, shopRun } from './shop.mjs';
import { range, send } from './traffic.mjs';

const NEW_RUN = 1_000_000;

/** The settings are right if a run with a new note then replays. */
async function tune(label, takes, calls) {
  const { dir } = await shopProject();
  await recordRuns(dir, takes, calls);
  const floor = await command(dir, ['replay', '--allow-no-calls', '--', 'true']);
  const tuned = await command(dir, ['tune', '--apply'], /Added 2 settings/);
  const { tools } = JSON.parse(readFileSync(join(dir, 'toolreel.yaml')));
  assert.deepEqual([tools.add_note.ignore, tools.get_shop.volatile], [['text'], ['views']]);
  await session(dir, ['replay'], ({ url }) => shopRun(url, calls, NEW_RUN));
  return { [`\`tune\` finds 2 settings in ${label}`]: tuned, 'Floor: `replay` loads them once': floor };
}

/** Each order is written once. A run that takes them in another order needs a `scope`, which must hold for every write. */
async function tuneScope(size) {
  const tools = { ...SCOPED, update: { http: SCOPED.update.http } };
  const dir = project({ upstreams: { shop: await ordersApi() }, tools });
  const histories = range(size / 2).map((n) => history(100_000 + n, 1));
  await session(dir, ['record'], (server) => send(server, histories.flat()));
  const missing = await serve(dir, ['replay']);
  await send(missing, [{ ...histories[1][0], status: 424, answer: undefined }]);
  await missing.stop(1);
  const tuned = await command(dir, ['tune', '--apply'], /scope: \[order_id\]/);
  await session(dir, ['replay'], (server) => send(server, histories.toReversed().flat()));
  return { '`tune` finds a `scope` in N calls, half of them writes': tuned };
}

/** While one session's miss is looked into, another session keeps reading. */
async function curableMiss(size) {
  const { dir } = await shopProject({ get_shop: { volatile: ['views'] } });
  await recordRuns(dir, 2, size / 2);
  const server = await serve(dir, ['replay']);
  const read = () => readOrders(`${server.url}/_session/other`, [0]);
  await read();
  let [isOver, longestMs] = [false, 0];
  async function readOn() {
    while (!isOver) {
      const started = performance.now();
      await read();
      longestMs = Math.max(longestMs, performance.now() - started);
      await sleep(5);
    }
  }
  const reading = readOn();
  const miss = await server.timed(async () => assert.equal(await addNote(server.url, NEW_RUN), 424));
  isOver = true;
  await reading;
  await server.stop(1);
  assert.match(await server.stderr, /tune can cure it.*add_note: { ignore: \[text\]/);
  return {
    'A miss with checked advice, among N recorded calls': miss,
    "The longest wait of another session's call meanwhile": { seconds: longestMs / 1000 },
  };
}

export const benchmarks = {
  'tune-calls': { size: 1000, measure: (size) => tune('N calls of 2 takes', 2, size / 2) },
  'tune-takes': { size: 10, measure: (size) => tune('N takes of 20 calls', size, 20) },
  'tune-scope': { size: 400, measure: tuneScope },
  advice: { size: 200, measure: curableMiss },
};
