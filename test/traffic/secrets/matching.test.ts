import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, recorded, statuses, texts } from '../../support/proxy.js';
import { liveSuite } from '../../support/suite.js';

const ALICE = 'alice-4f9a1c7e2b8d3f6a0c5e9b1d';
const BOB = 'bob-7c2e9a4f1b6d8e3a5c0f2d7b';
const as = (token, path = '/me') => [path, { headers: { authorization: `Bearer ${token}` } }];
const basic = (login) => ['/me', { headers: { authorization: `Basic ${btoa(login)}` } }];
const whoAsks = ({ headers, url }, response) =>
  response.end(`${url} of ${headers.authorization.slice(7, 10)}`);
const takesOf = (project) => project.files().filter((file) => /takes\//.test(file));
const hiddenIn = (project) =>
  takesOf(project).flatMap((file) => JSON.parse(readFileSync(project.path(file), 'utf8')).hidden);
const answers = (result) => result.value.map(({ status, text }) => (status === 424 ? 'miss' : text));

async function setUp(handler, files = {}) {
  const api = await startApi(handler);
  const project = makeProject(files);
  return {
    api,
    project,
    record: (requests, env = {}, ...flags) =>
      during(project, ['record', '--upstream', api.url, ...flags], inTurn(...requests), { env }),
    replay: (requests, env = {}) => during(project, ['replay'], inTurn(...requests), { env }),
  };
}

test('a hidden argument matches only itself, in any order, and is not on disk', async () => {
  const calls = (n) => [
    `/kv?key=3f2a9c1b-7d4e-4f60-a1b2-9e8d7c6b5a4${n}`,
    `/price?token=EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt${n}v`,
    ['/search', { json: { email: `person${n}@example.com` } }],
    ['/search', { json: { secret: `prod-db${n}` } }],
  ];
  let count = 0;
  const { record, replay, project } = await setUp(() => ++count, {
    'toolreel.yaml': 'redact: { fields: [email] }',
  });
  await record([...calls(1), ...calls(2)]);
  expect(answers(await replay([...calls(3), ...calls(2), ...calls(1)])).join()).toBe(
    'miss,miss,miss,miss,5,6,7,8,1,2,3,4',
  );
  expect(filesHolding(project, ['9e8d7c6b5a4', 'EPjFWdd5', 'person1', 'prod-db'])).toEqual([]);
  expect(
    hiddenIn(project)
      .slice(0, 4)
      .map(({ fingerprint }) =>
        fingerprint.replace(/:.*:/, ' ').replace(/ .*/, (digest) => digest.length - 1),
      ),
  ).toEqual(['hmac16', 'hmac16', 'scrypt6', 'scrypt6']);
});

test('a password has no fingerprint: it matches by its variable, or as the one password of a login', async () => {
  const check = (password) => ['/strength', { json: { user: 'a', password } }];
  const login = (user, password) => ['/login', { json: { user, password } }];
  const { record, replay, project } = await setUp((request) => request.json().password.length, {
    'toolreel.yaml': `tools: { 'POST /strength': { readOnly: true } }`,
  });
  await record(
    [
      check('weak'),
      check('Tr0ub4dor&3'),
      login('a', 'secret-a'),
      login('b', 'secret-bb'),
      login('c', 'bad'),
      login('c', 'good1'),
    ],
    { NEW_PASSWORD: 'Tr0ub4dor&3' },
  );
  expect(hiddenIn(project).filter(({ fingerprint }) => fingerprint)).toEqual([]);
  const result = await replay(
    [check('other'), check('ci'), login('a', 'x'), login('b', 'y'), login('a', 'z'), login('c', 'good1')],
    { NEW_PASSWORD: 'ci' },
  );
  expect(answers(result)).toEqual(['miss', '11', '8', '9', 'miss', 'miss']);
  expect(result.stderr).toContain("A password matches by the variable or the case's input");
  // The answers depend on the password, so no line of config could serve them rightly.
  expect(result.stderr).not.toContain('ignore: [password]');
});

test("a password from a case's input matches there", async () => {
  const agent = `answer(await (await fetch(env.TOOLREEL_URL + '/strength?password=' + (env.OTHER ?? JSON.parse(input).password))).text());`;
  const suite = await liveSuite(agent, {
    handler: () => 3,
    cases: { a: { input: { password: 'hunter2' }, expect: { answer: '3' } } },
  });
  expect((await suite.toolreel('run --record')).code).toBe(0);
  const { code, stdout, stderr } = await suite.toolreel('eval');
  expect(code, stdout + stderr).toBe(0);
  expect((await suite.toolreel('eval', { env: { OTHER: 'letmein' } })).code).toBe(1);
});

test('two callers are known by fingerprint or variable, never by order, and the miss says how to name one', async () => {
  const { record, replay } = await setUp(whoAsks);
  await record([as(ALICE), as(BOB)], { ALICE_TOKEN: ALICE, BOB_TOKEN: BOB });
  expect(answers(await replay([as(BOB), as(ALICE), '/me']))).toEqual(['/me of bob', '/me of ali', 'miss']);
  expect(answers(await replay([as('b'), as('a')], { ALICE_TOKEN: 'a', BOB_TOKEN: 'b' }))).toEqual([
    '/me of bob',
    '/me of ali',
  ]);
  const unknown = await replay([as('test')], { ALICE_TOKEN: 'test', BOB_TOKEN: 'test' });
  expect(answers(unknown)).toEqual(['miss']);
  const [, bobsName] = /(\w+) \(from BOB_TOKEN/.exec(unknown.stderr);
  expect(answers(await replay([as(bobsName)]))).toEqual(['/me of bob']);
});

test('callers in Basic headers are known by their user, and in a path by their variable', async () => {
  const { record, replay } = await setUp(({ headers, url }, response) =>
    response.end(headers.authorization ? atob(headers.authorization.slice(6))[0] : url[3]),
  );
  await record([basic('alice:pw-1'), basic('bob:pw-2'), `/k/${ALICE}/x`, `/k/${BOB}/x`], {
    ALICE_KEY: ALICE,
    BOB_KEY: BOB,
  });
  expect(answers(await replay([basic('bob:test'), basic('carol:test'), '/k/test/x', `/k/${BOB}/x`]))).toEqual(
    ['b', 'miss', 'miss', 'b'],
  );
  expect(answers(await replay(['/k/two/x', '/k/one/x'], { ALICE_KEY: 'one', BOB_KEY: 'two' }))).toEqual([
    'b',
    'a',
  ]);
});

test('takes with one caller each share it, until they disagree', async () => {
  const { record, replay } = await setUp(whoAsks);
  await record([as(ALICE, '/a'), as(ALICE)]);
  await record([as(BOB, '/b')]);
  expect(answers(await replay([as('test', '/a'), as('test', '/b'), as('other', '/a')]))).toEqual([
    '/a of ali',
    '/b of bob',
    'miss',
  ]);
  await record([as('carol-0123456789')]);
  expect(answers(await replay([as('test'), as(ALICE), as('carol-0123456789')]))).toEqual([
    'miss',
    '/me of ali',
    '/me of car',
  ]);
});

test('--reuse serves only the caller that was recorded, whatever its variable', async () => {
  const { record, api } = await setUp(whoAsks);
  await record([as(ALICE)], { API_TOKEN: ALICE });
  expect(texts(await record([as(BOB)], { API_TOKEN: BOB }, '--reuse'))).toEqual(['/me of bob']);
  expect(texts(await record([as(ALICE), as(BOB)], {}, '--reuse'))).toEqual(['/me of ali', '/me of bob']);
  expect(api.requests).toHaveLength(2);
});

test('takes from two machines have other salts, and merge all the same', async () => {
  const files = { 'toolreel.yaml': 'redact: { fields: [email] }' };
  const add = (email) => ['/users', { json: { email } }];
  const [here, there] = [await setUp(({ url }) => url, files), makeProject(files)];
  const start = [['/reset', { json: {} }], add('person@example.com')];
  await here.record([...start, '/here']);
  await during(there, ['record', '--upstream', here.api.url], inTurn(...start, '/there'));
  expect(hiddenIn(there)[0].fingerprint).not.toBe(hiddenIn(here.project)[0].fingerprint);
  cpSync(there.path('recordings'), here.project.path('recordings'), { recursive: true });
  expect(statuses(await here.replay([...start, '/here', '/there']))).toEqual([200, 200, 200, 200]);
  expect(statuses(await here.replay([start[0], add('other@example.com')]))).toEqual([200, 424]);
});

test('a declared value that the API showed first matches when the agent sends it from its own knowledge', async () => {
  const act = inTurn('/me', '/orders?email=person@example.com');
  const { replay } = await recorded(() => ({ email: 'person@example.com' }), act, {
    'toolreel.yaml': 'redact: { fields: [email] }',
  });
  expect(statuses(await replay(act))).toEqual([200, 200]);
  expect(statuses(await replay(inTurn('/me', '/orders?email=other@example.com')))).toEqual([200, 424]);
});

test('a version 1 take replays its own path, with its callers in order', async () => {
  const project = makeProject({ 'toolreel.yaml': 'redact: { env: [SHOP_KEY] }' });
  cpSync(new URL('../../formats/v1-callers', import.meta.url), project.path('.'), { recursive: true });
  const path = (first, second, shopKey) =>
    inTurn(
      as(first),
      as(second),
      '/kv?key=3f2a9c1b-7d4e-4f60-a1b2-9e8d7c6b5a4f',
      [
        '/strength',
        { body: '{"password":"hunter2"}', headers: { 'content-type': 'text/plain;charset=UTF-8' } },
      ],
      '/bot123456:made-up-token-0123456789/getMe',
      `/v1/${shopKey}/items`,
    );
  for (const [first, second, SHOP_KEY] of [
    ['x', 'y', 'test'],
    [ALICE, BOB, 'shop-key-0123456789'],
  ]) {
    const result = await during(project, ['replay'], path(first, second, SHOP_KEY), { env: { SHOP_KEY } });
    expect(answers(result)).toEqual(['user a', 'user b', 'ok', 'ok', 'ok', 'ok']);
  }
});

test('signed requests are known by their key, and a presigned URL takes any signature', async () => {
  const signed = (key, signature) => [
    '/bucket',
    { headers: { authorization: `AWS4-HMAC-SHA256 Credential=${key}/20270102/s3, Signature=${signature}` } },
  ];
  const presigned = (key, signature) =>
    `/file?X-Amz-Credential=${key}%2F20270102%2Fs3&X-Amz-Signature=${signature.repeat(32)}`;
  const { record, replay } = await setUp(
    ({ headers }) => /=(\w+)/.exec(headers.authorization)?.[1].length ?? 0,
  );
  await record([signed('one', 'a1'), signed('other', 'a2'), presigned('one', 'a3')], {
    AWS_ACCESS_KEY_ID: 'one',
  });
  const result = await replay([
    signed('other', 'b1'),
    signed('one', 'b2'),
    signed('third', 'b3'),
    signed('TOOLREEL_REDACTED_authorization_2', 'b4'),
    presigned('test', 'b5'),
  ]);
  expect(answers(result)).toEqual(['5', '3', 'miss', '5', '0']);
});
