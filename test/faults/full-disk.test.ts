import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startApi } from '../support/api.js';
import { unreadableFiles } from '../support/faults.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, nodeAgent, serve, statuses, texts } from '../support/proxy.js';
import { recordedSuite } from '../support/suite.js';

/** Mounts 2 MiB of its own on a folder of the project. `leave` fills it up to that many KiB. */
function smallDisk(project, folder, skip) {
  const dir = project.path(folder);
  mkdirSync(dir, { recursive: true });
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', dir]);
  if (mounted.status !== 0) skip('mounting a tmpfs is not allowed here');
  onTestFinished(() => void spawnSync('umount', ['--lazy', dir]));
  const free = () => rmSync(`${dir}/.ballast`, { force: true });
  const leave = (kib) => {
    free();
    const { bavail, bsize } = statfsSync(dir);
    writeFileSync(`${dir}/.ballast`, Buffer.alloc(Math.max(0, bavail * bsize - kib * 1024)));
  };
  return { leave, free };
}

const noise = () => ({ noise: randomBytes(10_000).toString('hex') });
const paths = (count) => Array.from({ length: count }, (_, n) => `/${n}`);

function expectClearFailure({ code, stderr }) {
  expect(stderr).not.toMatch(/internal error|\n\s+at /);
  expect({ code, stderr }).toMatchObject({ code: 2, stderr: expect.stringMatching(/room|full|space/) });
}

test('a full journal answers no call unlogged, and its take comes once there is room', async ({ skip }) => {
  const [api, project] = [await startApi(noise), makeProject()];
  const disk = smallDisk(project, '.toolreel', skip);
  disk.leave(600);
  const result = await during(project, ['record', '--upstream', api.url], inTurn(...paths(60)));
  expectClearFailure(result);
  const good = statuses(result).indexOf(507);
  expect(good).toBeGreaterThan(0);
  expect(new Set(statuses(result).slice(good))).toEqual(new Set([507]));

  disk.free();
  expect(texts(await during(project, ['replay'], inTurn(...paths(good))))).toEqual(
    texts(result).slice(0, good),
  );
  expect(unreadableFiles(project)).toEqual([]);
});

test('with any amount of room for the journal, a write goes live only if it is logged', async ({ skip }) => {
  const [api, project] = [await startApi(noise), makeProject()];
  const disk = smallDisk(project, '.toolreel', skip);
  const agent = nodeAgent(`await fetch(url + '/pay', { method: 'POST' })`);
  for (const kib of [0, 4, 8, 24, 40, 56, 64, 72, 80, 88, 96, 104, 120]) {
    for (const name of ['', '-wal', '-shm'])
      rmSync(project.path(`.toolreel/journal.db${name}`), { force: true });
    api.requests.length = 0;
    disk.leave(kib);
    const result = await project.run(['record', '--upstream', api.url, ...agent]);
    if (result.code !== 0) expectClearFailure(result);
    disk.free();
    const { stdout } = await project.run(['trajectory', '--json']);
    if (api.requests.length > 0) expect(stdout).toContain('POST /pay');
  }
});

test('a session that cannot be opened gets 507, and Toolreel exits 2', async ({ skip }) => {
  const [api, project] = [await startApi(noise), makeProject()];
  const disk = smallDisk(project, '.toolreel', skip);
  const proxy = await serve(project, ['record', '--upstream', api.url]);
  disk.leave(0);
  expect((await proxy.send('/_session/new/a')).status).toBe(507);
  expectClearFailure(await proxy.stop());
  expect(api.requests).toEqual([]);
});

test.for([[[]], [['--fresh']]])(
  'a full recordings folder keeps its takes, and gets the new one later %j',
  async ([flags], { skip }) => {
    const [api, project] = [await startApi(noise), makeProject()];
    const disk = smallDisk(project, 'recordings', skip);
    const record = (act, ...more) => during(project, ['record', '--upstream', api.url, ...more], act);
    const old = await record(inTurn('/old'));
    disk.leave(40);
    const result = await record(inTurn(...paths(10)), ...flags);
    expectClearFailure(result);
    expect(project.files('recordings/default/takes')).toHaveLength(1);
    expect(texts(await during(project, ['replay'], inTurn('/old')))).toEqual(texts(old));

    disk.free();
    expect(texts(await during(project, ['replay'], inTurn(...paths(10))))).toEqual(texts(result));
    expect(unreadableFiles(project)).toEqual([]);
  },
);

test('a full run folder stops the run clearly, and the same command ends it later', async ({ skip }) => {
  const suite = await recordedSuite(`answer(await get('/a'))`, { handler: noise });
  const disk = smallDisk(suite, 'small', skip);
  for (const kib of [0, 4, 100, 228, 236, 244]) {
    const out = `small/${kib}`;
    const command = ['eval', '--trials', '3', '--out', out];
    disk.leave(kib);
    expectClearFailure(await suite.run(command));
    expect(unreadableFiles(suite)).toEqual([]);
    disk.free();
    const isRun = suite.files('small').includes(`${out}/run.json`) && suite.trialsIn(out).length === 3;
    expect(await suite.run(isRun ? ['grade', out] : command)).toMatchObject({ code: 0 });
    expect(suite.verdicts(out)).toEqual(['pass', 'pass', 'pass']);
    rmSync(suite.path(out), { recursive: true });
  }
});
