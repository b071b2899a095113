import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startSession } from '../../../src/commands/library/start.js';
import { inTurn, nodeAgent, recorded } from '../../support/proxy.js';
import { liveSuite, recordedSuite } from '../../support/suite.js';

test('links with no scheme or the other one are followed on the proxy', async () => {
  const handler = ({ url, headers: { host } }, response) => {
    if (url === '/start') return void response.writeHead(302, { location: `//${host}/page` }).end();
    return { next: `https://${host}/last` };
  };
  const follow = async ({ url }) => (await fetch((await (await fetch(`${url}/start`)).json()).next)).status;
  const { api, replay } = await recorded(handler, follow);
  expect(await replay(follow)).toMatchObject({ code: 0, value: 200 });
  expect(api.requests).toHaveLength(3);
});

test("a file that is written back never has the proxy's address", async () => {
  const handler = ({ headers }, response) =>
    void response.setHeader('content-type', 'text/plain').end(`See http://${headers.host}/docs\n`);
  const edit = (pack) => async (proxy) => {
    const content = pack(`${(await proxy.send('/file')).text}More\n`).toString('base64');
    return (await proxy.send('/file', { method: 'PUT', json: { content } })).status;
  };
  const { api, replay, record } = await recorded(handler, edit(Buffer.from));
  expect(atob(api.requests[1].json().content)).toBe(`See ${api.url}/docs\nMore\n`);
  expect(await replay(edit(Buffer.from))).toMatchObject({ code: 0, value: 200 });
  expect((await record(edit(gzipSync))).value).toBe(422);
  expect(api.requests.filter(({ method }) => method === 'PUT')).toHaveLength(1);
});

test('replay with --intercept starts no agent while a loopback upstream runs, unless told to', async () => {
  const { api, project } = await recorded(() => ({}), inTurn('/a'));
  const agent = nodeAgent(`console.log('started'); await fetch(url + '/a')`);
  const replay = (...flags) => project.run(['replay', '--intercept', ...flags, ...agent]);
  const refused = await replay();
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--allow-loopback') });
  expect((await replay('--allow-loopback')).code).toBe(0);

  const options = { cwd: project.dir, intercept: true, allowNoCalls: true };
  await expect(startSession(options)).rejects.toThrow('allowLoopback');
  await (await startSession({ ...options, allowLoopback: true })).close();
  api.stop();
  expect((await replay()).code).toBe(0);
});

test('nor does a suite', async () => {
  const suite = await recordedSuite(`await get('/a'); fs.appendFileSync('log', 'x')`);
  for (const command of ['run', 'eval'])
    expect(await suite.toolreel(`${command} --intercept`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--allow-loopback'),
    });
  expect(suite.read('log')).toBe('x');
  expect((await suite.toolreel('run --intercept --allow-loopback')).code).toBe(0);
  suite.write('toolreel.yaml', { ...suite.json('toolreel.yaml'), allowLoopback: true });
  expect((await suite.toolreel('run --intercept')).code).toBe(0);
});

test('a recording that saw no call fails, unless none is expected', async () => {
  const suite = await liveSuite('answer(1)', { cases: { a: {}, b: { allowNoCalls: true } } });
  expect((await suite.run(['record', ...nodeAgent('')])).code).toBe(1);
  expect((await suite.run(['record', '--allow-no-calls', ...nodeAgent('')])).code).toBe(0);
  expect((await suite.toolreel('run --record --case a')).code).toBe(1);
  expect((await suite.toolreel('run --record --case b')).code).toBe(0);
  await expect((await startSession({ cwd: suite.dir, mode: 'record' })).close()).rejects.toThrow('no call');
});
