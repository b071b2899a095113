import { expect, test, vi } from 'vitest';
import { hiddenByOrder } from '../../../src/traffic/recordings/hidden-values.js';
import { makeRecording, sending } from '../../support/in-memory.js';

const [A, B] = ['EPjFWdd5AufqSSqeM2qN1xzybapC8G4w', 'Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11'];
const JWTS = [1, 9e9].map(
  (exp) =>
    `eyJhbGciOiJIUzI1NiJ9.${Buffer.from(JSON.stringify({ sub: 'ann', exp })).toString('base64url')}.c2ln`,
);
const KEY_IDS = ['AKIAIOSFODNN7EXAMPLE', 'AKIAI44QH8DHBEXAMPLE'];
const revoking = (api_key, headers) => ['POST /keys/revoke', { api_key }, { headers }];
const withHeaders = (line, headers) => [line, undefined, { headers }];

/** Whether the first value, and then the second, gets the answer that was recorded for the first. */
async function hits(requestsWith, [first, second] = [A, B]) {
  const recording = makeRecording();
  await recording.record(() => ({ ok: true }), sending(...requestsWith(first)));
  const isHit = async (value) => !(await recording.replay(sending(...requestsWith(value)))).miss;
  return [await isHit(first), await isHit(second)];
}

test.each([
  ['a signature that signs nothing', (value) => [`GET /tx?signature=${value}`]],
  [
    'a key that an authorized request is about',
    (value) => [withHeaders(`GET /keys/${value}`, { authorization: 'Bearer admin' })],
    KEY_IDS,
  ],
  [
    'an api_key that an authorized request revokes',
    (key) => [revoking(key, { authorization: 'Bearer admin' })],
  ],
  ['the same under another header', (key) => [revoking(key, { 'x-api-key': 'admin' })]],
  ['the same under a cookie', (key) => [revoking(key, { cookie: 'session=admin' })]],
  [
    'an api_key in the query',
    (key) => [withHeaders(`GET /usage?api_key=${key}`, { authorization: 'Bearer admin' })],
  ],
  ["the caller's own key, revoked", (key) => [revoking(key, { authorization: `Bearer ${A}` })]],
  ["an AWS key's id in a path", (id) => [`GET /keys/${id}`], KEY_IDS],
  ["an AWS key's id in a query", (id) => [`GET /leaks?id=${id}`], KEY_IDS],
  ["a vendor's key in a path", (key) => [`GET /leaks/ghp_${key}`]],
  [
    'a cookie that is a setting',
    (value) => [withHeaders('GET /posts', { cookie: `author=${value}` })],
    ['ann', 'bob'],
  ],
  ['a password that a machine made', (password) => [['POST /users', { password }]]],
  [
    'a password in a file',
    (value) => [['PUT /file', { text: `password = "${value}"` }]],
    ['test1234', 'test1235'],
  ],
  ['a JWT in a body', (token) => [['POST /check', { token }]], JWTS],
  ['a JWT in a text', (token) => [['POST /notes', { text: `see ${token}` }]], JWTS],
  ['a JWT that is examined', (token) => [`GET /tokeninfo?access_token=${token}`], JWTS],
  [
    'a password in a URL',
    (value) => [['POST /db/test', { url: `postgres://app:${value}@db/x` }]],
    ['hunter2', 'wrong'],
  ],
  ['a key in a list', (value) => [['POST /keys/check', { api_keys: [value] }]]],
])('%s matches only itself', async (_name, requestsWith, values = undefined) => {
  expect(await hits(requestsWith, values)).toEqual([true, false]);
});

test.each([
  ['the signature of a signed request', (value) => [`GET /orders?timestamp=1&signature=${value}`]],
  [
    'a credential that is also sent as a key',
    (value) => [withHeaders('GET /me', { authorization: `Bearer ${value}` }), `GET /maps?key=${value}`],
    [A, 'stand-in'],
  ],
  ['an api_key that alone says who calls', (key) => [`GET /usage?api_key=${key}`]],
  [
    'a key in a header and in the body',
    (key) => [revoking(key, { authorization: `Bearer ${key}` })],
    [A, 'test'],
  ],
  [
    'a secret in a request for a token',
    (client_secret) => [
      ['POST /token', { grant_type: 'password', client_secret }, { headers: { authorization: 'Bearer a' } }],
    ],
  ],
  ['the key that signed a URL', (id) => [`GET /f?AWSAccessKeyId=${id}&Expires=1&Signature=${A}`], KEY_IDS],
  ["a bot's token in a path", (token) => [`GET /bot123456:${token}/getMe`]],
  ['a JWT that logs in', (jwt) => [['POST /v1/auth/jwt/login', { role: 'ci', jwt }]], JWTS],
  ['a JWT in a header', (jwt) => [withHeaders('GET /me', { 'x-shop': jwt })], JWTS],
])('%s may be another', async (_name, requestsWith, values = undefined) => {
  expect(await hits(requestsWith, values)).toEqual([true, true]);
});

test("a second key from a variable has that variable's stand-in, and no other key passes for it", async () => {
  const recording = makeRecording();
  const revoke = (key) => sending(revoking(key, { authorization: 'Bearer admin' }));
  vi.stubEnv('OLD_API_KEY', A);
  await recording.record(() => ({ ok: true }), revoke(A));
  vi.stubEnv('OLD_API_KEY', 'test');
  const replays = [await recording.replay(revoke('test')), await recording.replay(revoke(B))];
  vi.unstubAllEnvs();
  expect(replays.map(({ miss }) => miss?.reason)).toEqual([undefined, 'new']);
});

test('a version 1 take replays its own path, although it has a password in plain before a hidden one', async () => {
  const recording = makeRecording();
  const path = (dsn) =>
    sending(['POST /connect', { dsn }], ['POST /login', { user: 'a', password: 'hunter2abc' }]);
  await recording.record(() => ({ ok: true }), path('DSN'));
  const dsn = 'host=db password=abc123def456';
  const take = JSON.parse(JSON.stringify(recording.takes[0]).replace('DSN', dsn));
  recording.takes[0] = {
    ...take,
    hidden: hiddenByOrder(take.calls.map(({ request }) => ['api', JSON.stringify(request)])),
  };
  expect((await recording.replay(path(dsn))).miss).toBeUndefined();
});

test('an older take replays a secret that it has in base64', async () => {
  const recording = makeRecording();
  const create = (kind) => sending(['POST /secrets', { kind, data: { url: btoa('db.internal:5432') } }]);
  await recording.record(() => ({ ok: true }), create('Unknown'));
  recording.takes[0] = JSON.parse(JSON.stringify(recording.takes[0]).replace('Unknown', 'Secret'));
  expect((await recording.replay(create('Secret'))).miss).toBeUndefined();
});
