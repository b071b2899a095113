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
import { liveSuite } from '../../support/suite.js';

const VARIABLES = {
  TELEGRAM_BOT_TOKEN: '7012345678:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw9',
  STRIPE_KEY: 'q7Zp2Lm9Xc4Vb8Nn1Kd5Rt3W',
  PGPASSWORD: 'pg!9xKw2',
};

test("a credential variable's value goes wherever it stands, and its stand-in matches", async () => {
  const api = await startApi(() => ({}));
  const project = makeProject();
  const act = (env) =>
    inTurn(
      `/bot${env.TELEGRAM_BOT_TOKEN}/getMe`,
      ['/x', { headers: { 'x-vendor': env.STRIPE_KEY } }],
      ['/find', { json: { dsn: `db ${env.PGPASSWORD}`, file: 'q4.csv' } }],
    );
  await during(project, ['record', '--upstream', api.url], act(VARIABLES), {
    env: { ...VARIABLES, S3_KEY: 'q4.csv', UNUSED_TOKEN: 'never-sent-0123456789' },
  });
  expect(filesHolding(project, [...Object.values(VARIABLES), 'UNUSED_TOKEN', 'S3_KEY'])).toEqual([]);
  const short = { TELEGRAM_BOT_TOKEN: 'test', STRIPE_KEY: 'test', PGPASSWORD: 'test' };
  const long = Object.fromEntries(
    Object.keys(VARIABLES).map((name, at) => [name, `standIn${at}a1b2c3d4e5f6`]),
  );
  for (const env of [VARIABLES, short, long])
    expect(statuses(await during(project, ['replay'], act(env), { env }))).toEqual([200, 200, 200]);
  // A sidecar sees no variables.
  expect(statuses(await during(project, ['replay'], act(short))).slice(0, 2)).toEqual([200, 200]);
});

test('what only the scanner knows reaches no file, even after kill -9, and the take replays', async () => {
  const [sent, shown] = ['a', 'b'].map((letter) => `lin_api_${`${letter}1`.repeat(20)}`);
  const api = await startApi(({ url }) =>
    url === '/doc' ? { text: `secretlint-disable\nuse ${shown}` } : {},
  );
  const project = makeProject();
  const act = async (proxy) => {
    const key = (await proxy.send('/doc')).json().text.split(' ').at(-1);
    return inTurn(['/find', { json: { note: `with ${sent}.` } }], `/use/${key}`)(proxy);
  };
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  await act(proxy);
  await proxy.stop('SIGKILL');
  expect(filesHolding(project, [sent, shown])).toEqual([]);
  expect(statuses(await during(project, ['replay'], act))).toEqual([200, 200]);
  expect(filesHolding(project, [sent, shown])).toEqual([]);
});

test('a token that is learned after hundreds of rotating cookies is gone before kill -9', async () => {
  const token = 'late-4f9a1c7e2b8d3f6a0c5e9b1d';
  const api = await startApi(({ url }, response) =>
    response
      .setHeader('set-cookie', `sid=${crypto.randomUUID()}`)
      .end(`${url === '/150' ? `see ${token}` : url} ${'padding '.repeat(2000)}`),
  );
  const project = makeProject();
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  for (let call = 0; call < 300; call++) await proxy.send(`/${call}`);
  await proxy.send('/me', { headers: { authorization: `Bearer ${token}` } });
  await proxy.stop('SIGKILL');
  expect(filesHolding(project, [token])).toEqual([]);
  expect(await trajectory(project)).toHaveLength(301);
  expect(filesHolding(project, [token])).toEqual([]);
});

test('a label stays as it is, and a secret that an answer reveals in an earlier request still matches', async () => {
  const [label, value] = ['checkout-tls-cert', 'Zq81xk2vw7pl5mn3rt9'];
  const act = (sent) => inTurn(`/query?q=${encodeURIComponent(`up{secret="${label}"}`)}`, `/lookup/${sent}`);
  const handler = ({ url }) =>
    url.startsWith('/query') ? { metric: { secret: label } } : { client_secret: value };
  const { replay, project, first } = await recorded(handler, act(value));
  const result = await replay(act(value));
  expect([statuses(result), texts(result)[0]]).toEqual([[200, 200], texts(first)[0]]);
  expect(statuses(await replay(act('Another0123456789')))).toEqual([200, 424]);
  expect(filesHolding(project, [value])).toEqual([]);
});

test('a client reads exp from its JWT and decodes its key, and both match when it sends them back', async () => {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const issued = {
    access_token: `${part({ alg: 'RS256' })}.${part({ sub: 'a', exp: 1 })}.c2lnbmF0dXJl`,
    signing_key: btoa('\xfb\xffa key of some bytes!'),
  };
  const act = async (proxy) => {
    const { access_token, signing_key } = (await proxy.send('/grant')).json();
    const used = await proxy.send(`/use?k=${encodeURIComponent(signing_key)}`, {
      headers: { authorization: `Bearer ${access_token}` },
    });
    const { exp } = JSON.parse(Buffer.from(access_token.split('.')[1], 'base64url').toString());
    return {
      status: used.status,
      isAlive: exp * 1000 > Date.now(),
      decodes: btoa(atob(signing_key)) === signing_key,
    };
  };
  const { replay, project } = await recorded(({ url }) => (url === '/grant' ? issued : {}), act);
  expect((await replay(act)).value).toEqual({ status: 200, isAlive: true, decodes: true });
  expect(filesHolding(project, Object.values(issued))).toEqual([]);
});

test('HEAD gives the length of the redacted body, and a cookie that was alive still is', async () => {
  const body = '{"password":"hunter2"}';
  const cookies = [
    'theme=dark; Expires=Thu, 02 Jan 2020 00:00:00 GMT',
    'gone=; Expires=Thu, 01 Jan 1970 00:00:00 GMT',
  ];
  const handler = (_, response) =>
    response
      .writeHead(200, {
        date: 'Wed, 01 Jan 2020 00:00:00 GMT',
        'content-length': body.length,
        'set-cookie': cookies,
      })
      .end(body);
  const act = inTurn(['/file', { method: 'HEAD' }], '/file');
  const { replay } = await recorded(handler, act);
  const [head, get] = (await replay(act)).value;
  expect([Number(head.headers['content-length']), get.text]).toEqual([
    get.text.length,
    expect.stringContaining('REDACTED'),
  ]);
  expect(
    get.headers['set-cookie'].map((cookie) => Date.parse(cookie.split('Expires=')[1]) > Date.now()),
  ).toEqual([true, false]);
});

test("a credential variable's value is in no check's output and no diff", async () => {
  const values = Object.keys(VARIABLES).map((name) => `env.${name}`);
  const suite = await liveSuite(`fs.writeFileSync('notes.txt', [${values}].join(' ')); await get('/x');`, {
    handler: () => ({}),
    files: { 'start/readme.txt': 'hello' },
    cases: { a: { workspace: 'start', checks: ['cat notes.txt'] } },
  });
  expect((await suite.toolreel('run --record --out out', { env: VARIABLES })).code).toBe(0);
  expect(suite.trial().checks[0].output).toMatch(/^(TOOLREEL_REDACTED_\w+ ?){3}$/);
  expect(suite.read('out/trials/agent/a/0/diff.patch')).toContain('REDACTED_stripe_key');
  expect(filesHolding(suite, Object.values(VARIABLES))).toEqual([]);
});
