import { setImmediate as nextTurn } from 'node:timers/promises';
import { history, ordersApi, SCOPED, update } from './orders.mjs';
import { bothWays, range, send } from './traffic.mjs';

const WORKERS = 16;

async function unscoped(size) {
  const agent = (server) => send(server, history(1, size));
  return bothWays('N writes and N reads', { upstreams: { shop: await ordersApi() } }, agent);
}

async function scoped(size) {
  const histories = range(size / 2).map((order) => history(order, 2));
  return bothWays(
    'N scoped writes, replayed in the opposite order',
    { upstreams: { shop: await ordersApi() }, tools: SCOPED },
    (server) => send(server, histories.flat()),
    (server) => send(server, histories.toReversed().flat()),
  );
}

async function parallel(size) {
  const agent = (server) =>
    Promise.all(range(WORKERS).map((order) => send(server, history(order, size / WORKERS))));
  const config = { upstreams: { shop: await ordersApi(() => nextTurn()) }, tools: SCOPED };
  return bothWays(`N scoped writes from ${WORKERS} workers`, config, agent);
}

/** With no scope, only writes that overlapped may swap, so the workers go in rounds. */
async function inRounds(size) {
  let round = [];
  const wholeRound = () =>
    new Promise((resolve) => {
      if (round.push(resolve) < WORKERS) return;
      for (const release of round) release();
      round = [];
    });
  const agent = async (server) => {
    for (const n of range(size / WORKERS)) {
      const writes = range(WORKERS).map((order) => update(order, n + 1));
      await send(server, n % 2 ? writes : writes.toReversed(), WORKERS);
    }
  };
  const config = { upstreams: { shop: await ordersApi(wholeRound) } };
  return bothWays(`N unscoped writes, ${WORKERS} at a time`, config, agent);
}

async function besideSlowWrite(size) {
  let arrived;
  const held = new Promise((resolve) => {
    arrived = resolve;
  });
  const config = { upstreams: { shop: await ordersApi((order) => order === 0 && new Promise(arrived)) } };
  const agent = async (server) => {
    const slow = send(server, [update(0, 1)]);
    const release = await held;
    await send(server, history(1, size));
    release();
    await slow;
  };
  return bothWays('N writes while one slow write is under way', config, agent);
}

export const benchmarks = {
  'writes-unscoped': { size: 160, measure: unscoped },
  'writes-scoped': { size: 160, measure: scoped },
  'writes-workers': { size: 400, measure: parallel },
  'writes-rounds': { size: 400, measure: inRounds },
  'writes-slow': { size: 160, measure: besideSlowWrite },
};
