// A shop for `tune` and `explore`. As on a real API, each note gets a new id, and a count moves by itself.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { project, session } from './measure.mjs';
import { JSON_TYPE, range, startApi } from './traffic.mjs';

const dispatcher = new Agent({ connections: 16 });
const TOOLS = {
  get_shop: { http: 'GET /shop' },
  get_order: { http: 'GET /orders/{order_id}' },
  add_note: { http: 'POST /notes' },
};

export const orderId = (n) => `o_${100_000 + n}`;

/** Each order names two more, so there is always a further one to explore. */
export const orderAnswer = (n) => ({
  id: orderId(n),
  status: 'paid',
  related: [1, 2].map((step) => ({ order_id: orderId(2 * n + step) })),
});

/** `visits` has what the shop was asked after each reset, as functions that ask it again at a URL. */
export async function shopProject(rules = {}) {
  const visits = [];
  let [views, notes] = [800, 0];
  const url = await startApi((body, { url: path }, response) => {
    if (path === '/reset') return String(visits.push([]));
    if (path === '/shop') return JSON.stringify({ name: 'Shop', views: views++ });
    if (path === '/notes') {
      visits.at(-1)?.push(async (again) => assert.equal(await addNote(again, /\d+/.exec(body)[0]), 200));
      return JSON.stringify({ id: `note_${5000 + notes++}`, ...JSON.parse(body) });
    }
    const number = /^\/orders\/o_(\d+)$/.exec(path)?.[1];
    if (!number) return response.writeHead(404).end();
    visits.at(-1)?.push((again) => readOrders(again, [number - 100_000]));
    return JSON.stringify(orderAnswer(number - 100_000));
  });
  const tools = Object.fromEntries(
    Object.entries(TOOLS).map(([name, binding]) => [name, { ...binding, ...rules[name] }]),
  );
  const setup = ['curl', '-sf', '--noproxy', '*', `${url}/reset`];
  const dir = project({ upstreams: { shop: { url, sandbox: true } }, setup, agent: 'true', tools });
  mkdirSync(join(dir, 'evals/cases'), { recursive: true });
  writeFileSync(join(dir, 'evals/cases/default.yaml'), `input: Look into order ${orderId(0)}.\n`);
  return { dir, url, visits };
}

export async function getJson(url) {
  const { statusCode, body } = await request(url, { dispatcher });
  const answer = await body.json();
  assert.equal(statusCode, 200, JSON.stringify(answer));
  return answer;
}

export const readOrders = (url, numbers) =>
  Promise.all(
    numbers.map(async (n) => assert.deepEqual(await getJson(`${url}/orders/${orderId(n)}`), orderAnswer(n))),
  );

/** The agent words its note anew on every run. Gives the status. */
export async function addNote(url, run) {
  const text = `I have looked into the order, and this is my finding number ${run}.`;
  const sent = { method: 'POST', headers: JSON_TYPE, body: JSON.stringify({ text }), dispatcher };
  const { statusCode, body } = await request(`${url}/notes`, sent);
  const answer = await body.json();
  if (statusCode === 200) assert.equal(answer.text, text);
  return statusCode;
}

/** One run of the agent, of that many calls: half of its reads come before its note, and half after. */
export async function shopRun(url, calls, run) {
  const orders = range(calls / 2 - 1);
  assert.equal((await getJson(`${url}/shop`)).name, 'Shop');
  await readOrders(url, orders);
  assert.equal(await addNote(url, run), 200);
  await readOrders(url, orders);
}

export const recordRuns = (dir, takes, calls) =>
  session(dir, ['record'], async ({ url }) => {
    for (const run of range(takes)) await shopRun(`${url}/_session/take-${run}`, calls, run);
  });
