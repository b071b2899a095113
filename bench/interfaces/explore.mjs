import assert from 'node:assert/strict';
import { command, session, timed } from './measure.mjs';
import { addNote, readOrders, recordRuns, shopProject } from './shop.mjs';

const TUNED = { add_note: { ignore: ['text'] }, get_shop: { volatile: ['views'] } };

/** What it found is right if every order that it asked for then replays, before the note or after it. */
async function explored(takes, calls, maxCalls) {
  const { dir, url, asked } = await shopProject(TUNED);
  await recordRuns(dir, takes, calls);
  const loading = await command(dir, ['replay', '--allow-no-calls', '--', 'true']);
  asked.length = 0;
  const figure = await command(dir, ['explore', '--yes', '--max-calls', maxCalls]);
  const found = asked.splice(0);
  assert(Number(/Explored (\d+) new/.exec(figure.stdout)[1]) > 0.8 * maxCalls, figure.stdout);
  await session(dir, ['replay'], async (server) => {
    await readOrders(server.url, found.slice(0, found.indexOf('note')));
    assert.equal(await addNote(server.url, takes), 200);
    await readOrders(server.url, found.slice(found.indexOf('note') + 1));
  });
  return { figure, loading, sendBare: () => sendInTurn(url, found) };
}

async function sendInTurn(url, found) {
  for (const order of found) await (order === 'note' ? addNote(url, 0) : readOrders(url, [order]));
}

async function fromRecording(label, takes, calls) {
  const { figure, loading } = await explored(takes, calls, 100);
  return {
    [`\`explore\` sends 100 calls, from ${label}`]: figure,
    'Floor: `replay` loads them once': loading,
  };
}

async function manyGuesses(size) {
  const { figure, sendBare } = await explored(1, 20, size);
  return { '`explore` sends N calls': figure, 'Floor: the same calls by bare HTTP': await timed(sendBare) };
}

export const benchmarks = {
  'explore-calls': { size: 1000, measure: (size) => fromRecording('N calls of 2 takes', 2, size / 2) },
  'explore-takes': { size: 10, measure: (size) => fromRecording('N takes of 20 calls', size, 20) },
  'explore-guesses': { size: 100, measure: manyGuesses },
};
