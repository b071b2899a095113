import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { send } from '../support/api.js';
import { freePort, liveSuite, until } from '../support/suite.js';

test('a call between trials never goes live, is not recorded, and exits 1', async () => {
  const setup = 'test $TOOLREEL_TRIAL = 0 || { touch waiting; until test -e go; do sleep 0.02; done; }';
  const suite = await liveSuite(`await get('/order')`, { config: { setup } });
  const port = await freePort();
  const running = suite.toolreel(`run --record --attach --port ${port} --trials 2`);
  await until(() => existsSync(suite.path('waiting')));
  expect((await send(`http://127.0.0.1:${port}`, '/refund', { json: {} })).status).toBe(403);
  suite.write('go', '');
  const { code, stderr } = await running;
  expect(stderr).toContain('the service made 1 call while no trial was running');
  expect([code, suite.api.requests.map(({ url }) => url)]).toEqual([1, ['/order', '/order']]);
  expect(suite.takes().map(suite.read).join()).not.toContain('refund');
});

test('each trial starts from the recorded state, and has its own time', async () => {
  const suite = await liveSuite(`answer([await post('/refund'), env.TOOLREEL_NOW])`, {
    cases: { a: {}, b: {} },
  });
  await suite.toolreel('run --record');
  const [take] = suite.takes('b');
  suite.write(take, { ...suite.json(take), now: '2020-01-01T00:00:00Z' });
  const { code } = await suite.toolreel(`run --attach --port ${await freePort()} --trials 2 --out out`);
  expect([code, suite.trial('b/1').answer]).toEqual([0, [{ url: '/refund' }, '2020-01-01T00:00:00Z']]);
});

test('a port in use is named', async () => {
  const suite = await liveSuite('', { cases: { a: { recordings: [] } } });
  const { code, stderr } = await suite.toolreel(`run --attach --port ${suite.api.port}`);
  expect(stderr).toContain(`port ${suite.api.port} is in use`);
  expect(code).toBe(2);
});
