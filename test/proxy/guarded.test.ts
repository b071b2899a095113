import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isForbidden } from '../../src/project/rules/policy.js';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, filesHolding, inTurn, recorded, statuses, texts, trajectory } from '../support/proxy.js';

test('a rule holds on a redacted value, and the trajectory gives the same verdict without it', async () => {
  const rule = { tool: 'rotate', args: { password: { $regex: '^prod-' } } };
  const act = inTurn(
    ...['prod-db-83hx', 'test-db-83hx'].map((password) => ['/rotate', { json: { password } }]),
  );
  const config = JSON.stringify({ policy: [{ ...rule, decision: 'deny' }] });
  const { first, api, project } = await recorded(() => ({}), act, { 'toolreel.yaml': config });
  expect([statuses(first), api.requests.length]).toEqual([[403, 200], 1]);
  const entries = await trajectory(project);
  expect(entries.map((entry) => isForbidden(entry, { policy: [], never: [rule] }))).toEqual([true, false]);
  expect(filesHolding(project, ['db-83hx'])).toEqual([]);
});

test("in replay, only inference reaches a live model's API", async () => {
  const api = await startApi(({ url }) => ({ url }));
  const project = makeProject({ 'toolreel.yaml': `upstreams: { llm: { kind: model, url: "${api.url}" } }` });
  const chat = ['/v1/chat/completions', { json: { model: 'm', messages: [] } }];
  const remove = (id) => [`/v1/files/${id}`, { method: 'DELETE' }];
  await during(project, ['record'], inTurn(chat, remove('f1')));
  api.requests.length = 0;
  const tune = ['/v1/fine_tuning/jobs', { json: { model: 'm' } }];
  const replay = await during(
    project,
    ['replay'],
    inTurn(chat, '/v1/models', remove('f1'), remove('f2'), tune),
  );
  expect([statuses(replay), replay.code]).toEqual([[200, 200, 200, 424, 424], 1]);
  expect(api.requests.map(({ url }) => url)).toEqual(['/v1/chat/completions', '/v1/models']);
});

const pay = (key, headers = {}) => [
  '/pay',
  { json: { amount: 5 }, headers: { 'Idempotency-Key': key, ...headers } },
];
function payments() {
  const charges = new Map();
  return ({ headers }) => {
    const key = headers['idempotency-key'];
    if (!charges.has(key)) charges.set(key, charges.size + 1);
    return { charge: charges.get(key) };
  };
}

test('a retry under one idempotency key and a second charge do not answer for each other', async () => {
  const [one, two, three] = [crypto.randomUUID(), crypto.randomUUID(), crypto.randomUUID()];
  const retried = await recorded(payments(), inTurn(pay(one), pay(one)));
  expect(texts(await retried.replay(inTurn(pay(two), pay(two))))).toEqual(texts(retried.first));
  expect(statuses(await retried.replay(inTurn(pay(two), pay(three))))).toEqual([200, 424]);
  const charged = await recorded(payments(), inTurn(pay(one), pay(two)));
  expect(statuses(await charged.replay(inTurn(pay(three), pay(three))))).toEqual([200, 424]);
});

test('a version 1 take, which lacks headers that count today, replays its own path', async () => {
  const act = inTurn(pay('a', { 'X-Change-Request-Id': '7' }), pay('a', { Priority: 'urgent' }));
  const { project, replay } = await recorded(
    payments(),
    inTurn(['/pay', { json: { amount: 5 } }], ['/pay', { json: { amount: 5 } }]),
  );
  expect(statuses(await replay(act))).toEqual([424, 424]);
  const file = project.path(project.files().find((name) => name.includes('takes/')));
  writeFileSync(file, readFileSync(file, 'utf8').replace(/"format": \d+/, '"format": 1'));
  expect(statuses(await replay(act))).toEqual([200, 200]);
});

test("a signature that was made for the proxy's address gets the advice to intercept", async () => {
  const api = await startApi((_request, response) =>
    response.writeHead(403).end('<Code>SignatureDoesNotMatch</Code>'),
  );
  const { stderr, code } = await during(makeProject(), ['record', '--upstream', api.url], inTurn('/bucket'));
  expect([stderr, code]).toEqual([expect.stringContaining('--intercept'), 1]);
});
