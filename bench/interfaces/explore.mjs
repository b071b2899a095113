import assert from 'node:assert/strict';
import { command, session, timed } from './measure.mjs';
import { recordRuns, shopProject } from './shop.mjs';

const UNTUNED = { get_shop: { volatile: ['views'] } };
const TUNED = { ...UNTUNED, add_note: { ignore: ['text'] } };

async function sendInTurn(visits, urlOf) {
  for (const [at, visit] of visits.entries()) for (const send of visit) await send(urlOf(at));
}

/** What it found is right if each of its visits then replays, with the shop's own answers. */
async function explored({ takes, calls, rules = TUNED, maxCalls = 100 }) {
  const { dir, url, visits } = await shopProject(rules);
  await recordRuns(dir, takes, calls);
  const loading = await command(dir, ['replay', '--allow-no-calls', '--', 'true']);
  const figure = await command(dir, ['explore', '--yes', '--max-calls', maxCalls]);
  assert(Number(/Explored (\d+) new/.exec(figure.stdout)[1]) > maxCalls / 3, figure.stdout);
  const made = visits.splice(0);
  await session(dir, ['replay'], (server) => sendInTurn(made, (at) => `${server.url}/_session/${at}`));
  return { figure, loading, bare: await timed(() => sendInTurn(made, () => url)) };
}

async function fromRecording(label, shape) {
  const { figure, loading } = await explored(shape);
  return { [`\`explore\` from ${label}`]: figure, 'Floor: `replay` loads them once': loading };
}

async function manyGuesses(size) {
  const { figure, bare } = await explored({ takes: 1, calls: size, maxCalls: size });
  return { '`explore` sends N calls, from a take of N': figure, 'Floor: the same calls by bare HTTP': bare };
}

export const benchmarks = {
  'explore-calls': {
    size: 1000,
    measure: (size) => fromRecording('N calls of 2 takes', { takes: 2, calls: size / 2 }),
  },
  'explore-takes': {
    size: 10,
    measure: (takes) =>
      fromRecording('N takes of 20 calls, each with another write', { takes, calls: 20, rules: UNTUNED }),
  },
  'explore-guesses': { size: 100, measure: manyGuesses },
};
