import { expect, test } from 'vitest';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import {
  during,
  filesHolding,
  inTurn,
  recorded,
  serve,
  statuses,
  texts,
  trajectory,
} from '../../support/proxy.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const jwt = (claims) =>
  ['{"alg":"HS256"}', JSON.stringify(claims), `signature-${Math.random()}`]
    .map((part) => Buffer.from(part).toString('base64url'))
    .join('.');
const typed = (type, body) => ({ body, headers: { 'content-type': type } });
const form = (body) => typed('application/x-www-form-urlencoded', body);
const bearer = (token, path = '/me') => [path, { headers: { authorization: `Bearer ${token}` } }];

const POSITIONS = {
  'a bearer header': (secret) => bearer(secret),
  'a key header': (secret) => ['/x', { headers: { 'X-Api-Key': secret } }],
  'basic auth': (secret) => ['/x', { headers: { authorization: `Basic ${base64(`user:${secret}`)}` } }],
  'a cookie': (secret) => ['/x', { headers: { cookie: `lang=en; session=${secret}` } }],
  'a query': (secret) => `/x?a=1&api_key=${secret}`,
  'a query under a vague name': (secret) => `/x?key=${secret}`,
  'a form': (secret) => ['/find', form(`user%5Bpassword%5D=${secret}&a=1`)],
  JSON: (secret) => ['/find', { json: { auth: { clientSecret: secret }, a: 1 } }],
  'JSON inside a string': (secret) => [
    '/find',
    { json: { arguments: JSON.stringify({ password: secret }) } },
  ],
  'a GraphQL literal': (secret) => [
    '/graphql',
    { json: { query: `{ login(user: "a", password: "${secret}") { id } }` } },
  ],
  XML: (secret) => [
    '/find',
    typed('text/xml', `<a><wsse:Password Type="text">${secret}</wsse:Password></a>`),
  ],
  'an XML attribute': (secret) => ['/find', typed('text/xml', `<a apiKey="${secret}"/>`)],
  'XML-RPC': (secret) => [
    '/find',
    typed('text/xml', `<member><name>pass</name>\n<value><string>${secret}</string></value></member>`),
  ],
  multipart: (secret) => [
    '/find',
    typed(
      'multipart/form-data; boundary=b',
      `--b\r\nContent-Disposition: form-data; name="access_token"\r\n\r\n${secret}\r\n--b--\r\n`,
    ),
  ],
  'a URL in a body': (secret) => [
    '/find',
    {
      json: {
        db: `postgres://app:${secret}@db.internal/x`,
        hook: `https://h.example/?access_token=${secret}`,
      },
    },
  ],
};

test('a credential in any position reaches the API, but no file; in replay a stand-in passes for it, unless it is an argument', async () => {
  const secrets = Object.keys(POSITIONS).map((_, index) => `planted${index}Secret9876543210`);
  const requests = Object.values(POSITIONS);
  const api = await startApi(() => ({}));
  const project = makeProject();
  const inOwnSession = (valueAt) =>
    inTurn(
      ...requests.map((request, index) => {
        const [path, options] = [request(valueAt(index))].flat();
        return [`/_session/s${index}${path}`, options];
      }),
    );
  const { stderr } = await during(
    project,
    ['record', '--upstream', api.url, '--trajectory', 't.jsonl', '--log'],
    inOwnSession((index) => secrets[index]),
  );
  expect(
    JSON.stringify(api.requests.map(({ url, headers, body }) => [url, headers, body.toString()])),
  ).not.toContain('REDACTED');
  expect(filesHolding(project, [...secrets, base64(`user:${secrets[2]}`)])).toEqual([]);
  expect(stderr).not.toContain('planted');
  for (const standIn of ['test', 'anotherLongValue1234567890']) {
    const result = await during(
      project,
      ['replay'],
      inOwnSession(() => standIn),
    );
    expect(Object.keys(POSITIONS).filter((_, index) => result.value[index].status !== 200)).toEqual([
      'a query under a vague name',
      'a form',
      'JSON inside a string',
      'XML',
      'XML-RPC',
    ]);
  }
});

test('copies go in every encoding, also from calls that were logged before the secret was known', async () => {
  const secret = '1/abc+DEF=ghi&jkl 42';
  const copies = [
    secret,
    encodeURIComponent(secret),
    secret.replace('/', '\\/'),
    base64(secret),
    base64(`x${secret}`),
    base64(`xy${secret}z`),
    Buffer.from(secret).toString('base64url'),
  ];
  const padding = 'p '.repeat(300);
  const handler = ({ url }, response) =>
    response.end(url === '/wide' ? Buffer.from(`\ufeff${secret}`, 'utf16le') : padding + copies.join(' , '));
  const api = await startApi(handler);
  const project = makeProject();
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  const early = await proxy.send(`/early?q=${encodeURIComponent(secret)}`);
  await proxy.send('/wide');
  await proxy.send(`/x?access_token=${encodeURIComponent(secret)}`);
  expect(early.text).toContain(secret);
  const all = [...copies.map((copy) => copy.replace(/=+$/, '')), Buffer.from(secret, 'utf16le')];
  await proxy.stop('SIGKILL');
  expect(filesHolding(project, all)).toEqual([]);
  expect(await trajectory(project)).toHaveLength(3);
  expect(filesHolding(project, all)).toEqual([]);
  const replayed = await during(project, ['replay'], inTurn('/early?q=test', '/x?access_token=test'));
  expect(statuses(replayed)).toEqual([200, 200]);
});

test.each(['issued-token-0123456789', 'T0k3n'])(
  'the issued token %s gets one placeholder, which the agent sends back in replay',
  async (token) => {
    const handler = ({ url, headers }, response) => {
      if (url === '/token')
        return response
          .setHeader('set-cookie', 'sid=cookie-value-123456; Path=/')
          .end(JSON.stringify({ access_token: token }));
      return { known: url === `/x/${token}` || headers.authorization === `Bearer ${token}` };
    };
    const act = (asks) => async (proxy) => {
      let granted;
      for (let ask = 0; ask < asks; ask++)
        granted = await proxy.send('/token', form('grant_type=client_credentials&client_secret=shh'));
      const [held, cookie] = [granted.json().access_token, granted.headers['set-cookie'][0].split(';')[0]];
      const answers = [
        await proxy.send(`/x/${held}`, { headers: { cookie } }),
        await proxy.send(...bearer(held)),
      ];
      return { held, answers: answers.map(({ text }) => text) };
    };
    const { replay, record, first, project } = await recorded(handler, act(1));
    const result = await replay(act(3));
    expect(first.value.held).toBe(token);
    expect(result.value).toEqual({
      held: expect.stringMatching(/^TOOLREEL_REDACTED_access_token/),
      answers: first.value.answers,
    });
    expect(filesHolding(project, [token, 'cookie-value-123456', 'shh'])).toEqual([]);
    await record(act(1));
    expect((await replay(act(1))).value.held).toBe(result.value.held);
  },
);

test('two logins keep their own tokens, in whatever order takes and sessions make them', async () => {
  const handler = (request) =>
    request.url === '/login'
      ? { token: `token-of-${request.json().user}-${Math.random()}` }
      : { user: request.headers.authorization.split('-')[2] };
  const as =
    (...users) =>
    async (proxy) => {
      const seen = [];
      for (const user of users) {
        const { token } = (await proxy.send('/login', { json: { user, grant_type: 'password' } })).json();
        seen.push((await proxy.send(...bearer(token))).json().user);
      }
      return seen;
    };
  const { record, replay } = await recorded(handler, as('a', 'b'));
  await record(as('b'));
  expect((await replay(as('a', 'b'))).value).toEqual(['a', 'b']);
  expect((await replay(as('b', 'a'))).value).toEqual(['b', 'a']);
});

test('signatures and freshly signed tokens do not count as new callers', async () => {
  const signed = (n) => [
    '/s',
    {
      headers: {
        authorization: `AWS4-HMAC-SHA256 Credential=KEYID/2027010${n}/s3, Signature=abcdef${n}0123456789`,
      },
    },
  ];
  const asserted = (n) => ['/j', { headers: { 'x-auth-token': jwt({ sub: 'app', iat: n }) } }];
  const { replay, project } = await recorded(() => ({}), inTurn(signed(1), asserted(1)));
  expect(statuses(await replay(inTurn(signed(2), signed(3), asserted(2), asserted(3))))).toEqual([
    200, 200, 200, 200,
  ]);
  expect(filesHolding(project, ['Signature=', 'eyJ'])).toEqual([]);
});

test('page tokens, short values and harmless cookies are no secrets', async () => {
  const cursor = 'c8f3a91b7d2e4f60a1b2';
  const body = `{"next":"${cursor}","nextPageToken":"${cursor}X","seen":1,"note":"a test","max_tokens":5,"key":"${cursor}Y"}`;
  const headers = { cookie: 'seen=1', 'x-api-key': 'test' };
  const paths = [
    '/p',
    `/p?token=${cursor}`,
    `/p?page_token=${cursor}X`,
    '/p?token=BTC',
    '/p?key=reports/2027/summary1234567890.pdf',
  ];
  const act = (list) => inTurn(...list.map((path) => [path, { headers }]));
  const { replay } = await recorded((_, response) => response.end(body), act(paths));
  expect(texts(await replay(act(paths)))).toEqual(paths.map(() => body));
  expect(
    statuses(await replay(act(['/p?token=ETH', `/p?page_token=${cursor}Z`, `/p?token=${cursor}Z`]))),
  ).toEqual([424, 424, 424]);
});

test('redact adds headers, fields, patterns and variables, and lists exceptions', async () => {
  const config = `redact:\n  headers: [x-customer]\n  fields: [ssn, address]\n  patterns: ['[a-z]+@example\\.com']\n  env: [BOT_KEY]\n  except: [secret]\n`;
  const answer = {
    ssn: 123456789,
    address: { street: 'Long Road', lines: ['Flat Nine'] },
    mail: 'person@example.com',
    secret: 'kept-visible',
  };
  const api = await startApi(() => answer);
  const project = makeProject({ 'toolreel.yaml': config });
  const act = (key) => inTurn([`/bot${key}/get`, { headers: { 'x-customer': 'customer-77' } }]);
  const key = '123456:real-bot-key';
  await during(project, ['record', '--upstream', api.url], act(key), { env: { BOT_KEY: key } });
  expect(
    filesHolding(project, [key, 'customer-77', '123456789', 'Long Road', 'Flat Nine', 'person@']),
  ).toEqual([]);
  for (const standIn of ['test', 'a-long-key-for-ci']) {
    const { value } = await during(project, ['replay'], act(standIn), { env: { BOT_KEY: standIn } });
    expect(value[0].json()).toMatchObject({
      secret: 'kept-visible',
      address: { lines: [expect.stringContaining('REDACTED')] },
    });
  }
});

test('a secret that is split across stream chunks is still found', async () => {
  const handler = (_, response) => {
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write('data: {"refresh_token":"split-across');
    setTimeout(() => response.end('-two-chunks"}\n\ndata: next\n\n'), 30);
  };
  const { replay, project } = await recorded(handler, inTurn('/s'));
  expect(filesHolding(project, ['split-across', 'two-chunks'])).toEqual([]);
  expect(texts(await replay(inTurn('/s'), '--timing', 'recorded'))[0]).toMatch(
    /^data: {"refresh_token":"TOOLREEL_\w+"}\n\ndata: next\n\n$/,
  );
});

test('a placeholder is never sent to a live API', async () => {
  const placeholder = 'TOOLREEL_REDACTED_access_token_x0123abcdn1';
  const basic = ['/b', { headers: { authorization: `Basic ${base64(`u:${placeholder}`)}` } }];
  const { first, api } = await recorded(() => ({}), inTurn(bearer(placeholder), basic));
  expect([statuses(first), api.requests]).toEqual([[424, 424], []]);
});
