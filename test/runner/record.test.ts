import { expect, test } from 'vitest';
import { liveSuite, recordedSuite } from '../support/suite.js';

const paths = ({ api }) => api.requests.map(({ url }) => url);

test('--record makes one take a case, whatever trials the config asks for, each after the setup', async () => {
  const suite = await liveSuite(`await get('/order'); fs.appendFileSync('log', 'take ')`, {
    cases: { a: {}, b: { setup: 'printf "own " >> log' } },
    config: { trials: 5, setup: 'printf "reset-$TOOLREEL_CASE " >> log' },
  });
  expect((await suite.toolreel('run --record')).code).toBe(0);
  expect([suite.takes('a').length, suite.takes('b').length]).toEqual([1, 1]);
  await suite.toolreel('run --trials 1');
  expect(suite.read('log')).toBe('reset-a take own take take take ');
});

test('a setup that fails stops the recording before a live call', async () => {
  const suite = await liveSuite(`await post('/refund')`, { config: { setup: 'echo no sandbox; exit 4' } });
  const { code, stderr } = await suite.toolreel('run --record');
  expect([code, paths(suite)]).toEqual([2, []]);
  expect(stderr).toContain('exited 4: no sandbox');
});

test('an agent that crashes while recording exits 1', async () => {
  const suite = await liveSuite(`await get('/order'); process.exit(3)`);
  expect((await suite.toolreel('run --record')).code).toBe(1);
});

test('--fresh keeps only the takes of this run, also where cases share a recording', async () => {
  const suite = await recordedSuite(`await get('/old')`, { cases: { a: {}, b: { recording: 'a' } } });
  suite.agent(`await get('/' + env.TOOLREEL_CASE)`);
  await suite.toolreel('run --record --fresh');
  expect(
    suite
      .takes()
      .map((file) => suite.json(file).calls[0].request.url)
      .sort(),
  ).toEqual(['/a', '/b']);
});

test('a recording run is resumed only with --record', async () => {
  const suite = await liveSuite(`await get('/order')`, { config: { setup: 'test -e ready' } });
  await suite.toolreel('run --record --out out');
  suite.write('ready', '');
  expect((await suite.toolreel('run --resume out')).stderr).toContain('Add --record');
  expect(paths(suite)).toEqual([]);
  expect((await suite.toolreel('run --record --resume out')).code).toBe(0);
  expect(paths(suite)).toEqual(['/order']);
});

test('--until-covered pays for each path once, and keeps only the takes that add something', async () => {
  const suite = await liveSuite(`await get('/common'); await get('/path' + [0, 0, 1, 0, 1, 0][trial])`);
  const { code, stderr } = await suite.toolreel('eval --record --reuse --until-covered 3 --out out');
  expect(stderr).toContain('a: covered after 6 trials');
  expect([code, suite.verdicts().length, suite.takes().length]).toEqual([0, 6, 2]);
  expect(paths(suite)).toEqual(['/common', '/path0', '/path1']);
});

test('--until-covered ends on an API that gives every write a new id, and says how many it may make', async () => {
  let next = 0;
  const suite = await liveSuite(`const { id } = await post('/tickets'); await get('/tickets/' + id)`, {
    handler: ({ method }) => ({ id: method === 'POST' ? ++next : next }),
  });
  const { code, stderr } = await suite.toolreel('run --record --until-covered 2');
  expect(stderr).toContain('up to 9 more trials, which may make 9 live writes, at 1 each (POST /tickets)');
  expect(stderr).toContain('covered after 3 trials');
  expect([code, next, suite.takes().length]).toEqual([0, 3, 1]);
});

test('where no two takes can agree on a write, it tests by replay, and records a path that misses', async () => {
  let balance = 100;
  const script = `await post('/pay'); await get('/receipt'); if (trial > 2) await get('/late')`;
  const suite = await liveSuite(script, {
    handler: ({ method }) => ({ balance: method === 'POST' ? --balance : balance }),
  });
  expect((await suite.toolreel('run --record --until-covered 2')).code).toBe(0);
  expect(balance).toBe(97);
  expect((await suite.toolreel('run --trials 4')).code).toBe(0);
});

test.each([
  [`await get('/at/' + trial)`, '--max-takes 2', 'not covered after 2 trials'],
  [`process.exit(1)`, '--max-takes 9', 'not covered: the last 3 of 3 trials failed'],
])('--until-covered gives up on %s', async (script, flags, message) => {
  const suite = await liveSuite(script);
  const { code, stderr } = await suite.toolreel(`run --record --until-covered 2 ${flags}`);
  expect(stderr).toContain(message);
  expect(code).toBe(1);
});
