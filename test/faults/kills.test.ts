import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { send, startApi } from '../support/api.js';
import { seeded, unreadableFiles } from '../support/faults.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, texts, trajectory } from '../support/proxy.js';
import { recordedSuite } from '../support/suite.js';

// 200 kills in all.
const KILLS = { record: 70, fresh: 40, replay: 50, run: 40 };
const WORKERS = ['a', 'b', 'c'];

const answerTo = (path) => JSON.stringify({ path, filler: path.repeat(40) });
const shop = ({ url }, response) => response.end(answerTo(url));
/** Worker `a` writes, in a session of its own; the others read. */
const callOf = (round, worker, n, tag = round) => [
  `/${tag}/${worker}/${n}`,
  {
    method: worker === 'a' ? 'POST' : 'GET',
    headers: { 'x-toolreel-session': `${round}-${worker === 'a'}` },
  },
];

/** Serves under load, and is killed while it starts, while it answers, or while it shuts down and writes. */
async function killedRound(project, args, random, calls) {
  const running = project.start([...args, '--port', '0']);
  const moment = random();
  const answered = [];
  // Counting answers, and not time, puts the kill among the calls on a slow machine too.
  const awaited = 1 + Math.floor(random() * 60);
  let onAwaited;
  const isUnderLoad = new Promise((resolve) => (onAwaited = resolve));
  const work = async (url, worker) => {
    for (let n = 0; n < 150; n++) {
      const call = calls(worker, n);
      const { status, complete } = await send(url, ...call);
      if (status !== 200 || !complete) return;
      if (answered.push(call) === awaited) onAwaited();
    }
  };
  const ready = running.waitFor(/ on (http\S+)\n/);
  const load = ready.then(
    ([, url]) => Promise.allSettled(WORKERS.map((worker) => work(url, worker))),
    () => {},
  );
  if (moment > 0.15) await Promise.race([isUnderLoad, load]);
  await sleep(random() * (moment > 0.15 ? 10 : 400));
  const wasStopping = moment > 0.6 && running.child.kill('SIGTERM');
  if (wasStopping) await sleep(random() * 30);
  running.child.kill('SIGKILL');
  const [{ signal, stderr }] = await Promise.all([running.done, load]);
  expect(stderr).not.toMatch(/internal error|cannot/);
  return { answered, wasStopping, wasKilled: signal === 'SIGKILL' };
}

async function expectLogged(project, answered) {
  for (const session of new Set(answered.map(([, { headers }]) => headers['x-toolreel-session']))) {
    const logged = new Map((await trajectory(project, session)).map((one) => [one.request.url, one.result]));
    const own = answered.filter(([, { headers }]) => headers['x-toolreel-session'] === session);
    expect(own.filter(([path]) => logged.get(path)?.path !== path)).toEqual([]);
  }
}

async function expectReplayed(project, answered) {
  if (answered.length === 0) return;
  const result = await during(project, ['replay'], inTurn(...answered));
  expect(texts(result)).toEqual(answered.map(([path]) => answerTo(path)));
}

/** A round that ends by itself before the signal lands is no kill, and does not count. */
async function untilKilled(times, playRound) {
  let calls = 0;
  for (let round = 0, kills = 0; kills < times; round++) {
    const { wasKilled, answered } = await playRound(round);
    kills += Number(wasKilled);
    calls += answered.length;
  }
  expect(calls).toBeGreaterThan(times);
}

test('record loses no answered call, also when the recovery is killed in turn', async () => {
  const [api, project, random] = [await startApi(shop), makeProject(), seeded(1)];
  const all = [];
  await untilKilled(KILLS.record, async (round) => {
    const args = ['record', '--upstream', api.url];
    const result = await killedRound(project, args, random, (...call) => callOf(round, ...call));
    all.push(...result.answered);
    expect(unreadableFiles(project)).toEqual([]);
    return result;
  });
  await expectLogged(project, all);
  await expectReplayed(project, all);
});

test('record --fresh gives up the old takes only for a whole new one', async () => {
  const [api, project, random] = [await startApi(shop), makeProject(), seeded(2)];
  let [stored, kept] = ['', []];
  await untilKilled(KILLS.fresh, async (round) => {
    const args = ['record', '--fresh', '--upstream', api.url];
    // One session, since the first take of a fresh recording replaces the old ones.
    const calls = (worker, n) => callOf(round, 'b', `${worker}${n}`);
    const result = await killedRound(project, args, random, calls);
    expect(unreadableFiles(project)).toEqual([]);
    // A take that was cut short is set aside, unless the recording had none.
    const takes = () => project.files('.').filter((file) => /^recordings.*takes\/\w+\.json$/.test(file));
    await project.run(['trajectory', '--list']);
    const now = takes().map(project.read).join();
    if (now !== stored) [stored, kept] = [now, result.answered];
    await expectReplayed(project, kept);
    return result;
  });
});

test('replay logs every answered call, and leaves the recording as it was', async () => {
  const [api, project, random] = [await startApi(shop), makeProject(), seeded(3)];
  const calls = (round) => (worker, n) => callOf(round, worker, n, 'same');
  const script = WORKERS.flatMap((worker) =>
    Array.from({ length: 150 }, (_, n) => calls('first')(worker, n)),
  );
  await during(project, ['record', '--upstream', api.url], inTurn(...script));
  const before = project.files('recordings').map(project.read);
  const all = [];
  await untilKilled(KILLS.replay, async (round) => {
    const result = await killedRound(project, ['replay'], random, calls(round));
    all.push(...result.answered);
    return result;
  });
  await expectLogged(project, all);
  expect(project.files('recordings').map(project.read)).toEqual(before);
  expect(unreadableFiles(project)).toEqual([]);
});

test('an interrupted run goes on where it stopped, and every trial counts once', async () => {
  const agent = `
    for (const n of [1, 2, 3]) {
      await post('/' + input + '/' + n);
      fs.appendFileSync(env.ANSWERED ?? '/dev/null', env.TOOLREEL_SESSION + '\\n');
    }
    answer({ input });`;
  const caseOf = (input) => ({ input, expect: { answer: { input } } });
  const suite = await recordedSuite(agent, { cases: { a: caseOf('a'), b: caseOf('b') } });
  const [random, scratch] = [seeded(4), makeProject()];
  const env = { TMPDIR: scratch.dir, ANSWERED: scratch.path('answered') };
  const command = (out) => ['run', '--trials', '4', '--concurrency', '2', '--out', out];
  const started = performance.now();
  await suite.run(command('timed'));
  const wholeMs = performance.now() - started;

  for (let run = 0, kills = 0; kills < KILLS.run; run++) {
    const out = `run${run}`;
    const isWhole = () =>
      existsSync(suite.path(`${out}/run.json`)) && suite.json(`${out}/run.json`).finishedAt;
    while (!isWhole()) {
      scratch.write('answered', '');
      const running = suite.start(command(out), { env });
      const timer =
        kills < KILLS.run && setTimeout(() => running.child.kill('SIGKILL'), random() * wholeMs * 0.7);
      const { code, signal, stderr } = await running.done;
      clearTimeout(timer);
      if (!signal) expect({ code, stderr }).toMatchObject({ code: 0 });
      kills += Number(signal === 'SIGKILL');
      expect(unreadableFiles(suite)).toEqual([]);
      const answered = scratch.read('answered').split('\n').filter(Boolean);
      const last = answered.at(-1);
      const calls = last ? await trajectory(suite, last) : [];
      expect(calls.length).toBeGreaterThanOrEqual(answered.filter((session) => session === last).length);
    }
    await suite.run(['grade', out]);
    expect(suite.verdicts(out)).toEqual(Array(8).fill('pass'));
  }
});

test.each([
  ['a half-written file', '.run.json.0a1b2c3d.tmp'],
  ['its manifests', 'manifests.json'],
])('a run that was killed after writing only %s starts again in the same folder', async (_, file) => {
  const suite = await recordedSuite(`answer(await get('/a'))`);
  await suite.toolreel('run --out first');
  suite.write('out/.starting/.keep', '');
  suite.write(`out/${file}`, suite.read('first/manifests.json'));
  expect(await suite.toolreel('run --out out')).toMatchObject({ code: 0 });
});
