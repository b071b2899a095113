import { createHash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, nodeAgent, recorded, serve, statuses, texts, trajectory } from '../support/proxy.js';
import { recordedSuite } from '../support/suite.js';

const echo = ({ url }) => ({ url });
const sendRaw = ({ url }, bytes) =>
  text(connect(Number(new URL(url).port), '127.0.0.1').end(bytes)).catch(() => '');

test('a request that is not even HTTP as Node knows it is still a miss', async () => {
  const { replay } = await recorded(echo, inTurn('/a'));
  const requests = [
    'GET /two words HTTP/1.1\r\n\r\n',
    'BREW /pot HTTP/1.1\r\n\r\n',
    `GET /${'a'.repeat(200_000)} HTTP/1.1\r\n\r\n`,
    'CONNECT 127.0.0.1:1 HTTP/1.1\r\n\r\n',
    'GET /b HTTP/1.1\r\nExpect: nothing\r\n\r\n',
    'GET /b HTTP/1.1\r\nHost: localhost:99999\r\n\r\n',
  ];
  const result = await replay(async (proxy) => {
    const counts = [];
    for (const request of [...requests, 'GET /half', '']) {
      await sendRaw(proxy, request);
      counts.push((await proxy.send('/_toolreel/status')).json().unrecorded);
    }
    return counts;
  });
  expect(result).toMatchObject({ code: 1, value: [1, 2, 3, 4, 5, 6, 6, 6] });
});

test('so is one that comes through the forward proxy', async () => {
  const { replay } = await recorded(echo, inTurn('/a'));
  const act = ({ urls }) => sendRaw({ url: urls['forward proxy'] }, 'BREW /pot HTTP/1.1\r\n\r\n');
  expect(await replay(act, '--intercept', '--allow-loopback')).toMatchObject({ code: 1 });
});

test('a call that the agent fires as it exits is still a miss', async () => {
  const { project } = await recorded(echo, inTurn('/a'));
  // With Toolreel stopped, the call and the agent's end reach it in the same instant.
  const script = `
    const { connect } = await import('node:net');
    await fetch(url + '/a');
    process.kill(process.ppid, 'SIGSTOP');
    process.on('exit', () => console.log('leaving'));
    connect(new URL(url).port, '127.0.0.1').write('GET /late HTTP/1.1\\r\\n\\r\\n', () => process.exit());`;
  const running = project.start(['replay', ...nodeAgent(script)]);
  await running.waitFor(/leaving/);
  await sleep(200);
  running.child.kill('SIGCONT');
  expect(await running.done).toMatchObject({ code: 1, stderr: expect.stringContaining('/late') });
});

test('field names that mean something to JavaScript are only names', async () => {
  const answer = '{"a":{"isLosslessNumber":true},"id":9007199254740993}';
  const { replay, project } = await recorded(
    (_, response) => response.end(answer),
    inTurn(['/find', { json: { constructor: 1, a: 1 } }]),
  );
  expect((await project.run(['trajectory', '--json'])).stdout).toContain(answer);
  expect(await replay(inTurn(['/find', { json: { a: 1 } }]))).toMatchObject({
    code: 1,
    value: [{ status: 424 }],
  });
});

test('a grant that is not OAuth is a write, and a token request with its grant in the query is not', async () => {
  const grant = ['/grants', { json: { grant_type: 'research' } }];
  const token = ['/oauth/token?grant_type=client_credentials', { method: 'POST' }];
  const { replay } = await recorded(echo, inTurn(token, grant));
  expect(statuses(await replay(inTurn(token, token, grant, grant)))).toEqual([200, 200, 200, 424]);
});

test('policy sees a GraphQL field behind a fragment, or beside a key that it does not know', async () => {
  const bodies = [
    { query: 'mutation { ... on Mutation { wipe } }' },
    { query: 'mutation { ...A } fragment A on Mutation { ...A ...B } fragment B on Mutation { wipe }' },
    { query: 'mutation { wipe }', id: 1 },
  ];
  const { first, api } = await recorded(echo, inTurn(...bodies.map((json) => ['/graphql', { json }])), {
    'toolreel.yaml': 'policy: [{ tool: wipe, decision: deny }]',
  });
  expect([statuses(first), api.requests]).toEqual([[403, 403, 403], []]);
});

test('links are swapped however JSON escapes them', async () => {
  const spellings = (origin) =>
    `["${origin.replaceAll('/', '\\u002F')}",${JSON.stringify(`"${origin.replaceAll('/', '\\/')}"`)}]`;
  const { replay } = await recorded(
    ({ headers }, response) => response.end(spellings(`http://${headers.host}`)),
    inTurn('/a'),
  );
  const { value } = await replay(async (proxy) => [proxy.url, (await proxy.send('/a')).json()]);
  const [url, [plain, nested]] = value;
  expect([plain, JSON.parse(nested)]).toEqual([url, url]);
});

test('a checksum goes when the body changes, and an encoding that was not undone stays', async () => {
  const handler = ({ url, headers }, response) => {
    const body = { '/link': `http://${headers.host}/`, '/secret': '{"password":"x"}' }[url] ?? 'plain';
    if (url === '/packed') response.setHeader('content-encoding', 'compress');
    response.setHeader('content-md5', createHash('md5').update(body).digest('base64')).end(body);
  };
  const act = inTurn('/link', '/secret', '/packed');
  const { value } = await (await recorded(handler, act)).replay(act);
  expect(value.map(({ headers }) => 'content-md5' in headers)).toEqual([false, false, true]);
  expect(value[2].headers['content-encoding']).toBe('compress');
});

test('a body that one session finds to hold a secret stays readable for the others', async () => {
  const secret = 'shared-value-0123456789';
  const { replay, project } = await recorded(
    () => ({ secret_of: secret, padding: 'p '.repeat(200) }),
    inTurn('/a'),
  );
  const leak = ['/_session/b/a', { headers: { 'x-api-key': secret } }];
  await replay(inTurn('/_session/a/a', '/_session/b/a', leak, '/_session/a/a'));
  expect((await trajectory(project, 'a')).map(({ status }) => status)).toEqual([200, 200]);
});

test('a take is recovered into the folder that its project has moved to', async () => {
  const api = await startApi(echo);
  const [project, moved] = [makeProject(), makeProject()];
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  await proxy.send('/a');
  await proxy.stop('SIGKILL');
  cpSync(project.dir, moved.dir, { recursive: true });
  expect(texts(await during(moved, ['replay'], inTurn('/a')))).toEqual(['{"url":"/a"}']);
  expect(project.files().filter((file) => file.startsWith('recordings'))).toEqual([]);
});

test('a call and an answer that are nested as deep as is allowed can be graded', async () => {
  const suite = await recordedSuite(
    `const deep = JSON.parse('['.repeat(256) + ']'.repeat(256)); await post('/find', deep); answer(deep);`,
  );
  expect(await suite.toolreel('eval --out out')).toMatchObject({ code: 0 });
});

test('a write touches a tool that only its touches list names', async () => {
  const [read, write] = ['/tools/list_notes', ['/tools/add_note', { method: 'POST' }]];
  const { replay } = await recorded(echo, inTurn(read, write), {
    'toolreel.yaml': 'tools: { add_note: { touches: [list_notes] } }',
  });
  expect(statuses(await replay(inTurn(read, write, read)))).toEqual([200, 200, 424]);
});

test('a placeholder in a compressed request is not sent to the API either', async () => {
  const body = gzipSync(`{"a":"TOOLREEL_REDACTED_access_token_x0123abcdn1","b":"${'b'.repeat(99)}"}`);
  const { first, api } = await recorded(
    echo,
    inTurn(['/a', { body, headers: { 'content-encoding': 'gzip' } }]),
  );
  expect([statuses(first), api.requests]).toEqual([[424], []]);
});

test('a zstd body of a few bytes is not lost', async () => {
  const frame = Buffer.from('28b52ffd00581100006869', 'hex');
  const handler = (_, response) => response.setHeader('content-encoding', 'zstd').end(frame);
  const { first } = await recorded(handler, inTurn('/a'));
  expect(texts(first)).toEqual(['hi']);
});
