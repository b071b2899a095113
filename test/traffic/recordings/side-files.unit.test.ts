import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readHead, readTake, readVisits, takePath } from '../../../src/traffic/recordings/read.js';
import { responseOf } from '../../../src/traffic/recordings/stored-call.js';
import { saveTake, saveVisit, writeTake } from '../../../src/traffic/recordings/write.js';

const PHOTO = Buffer.from(Array.from({ length: 20_000 }, (_, at) => (at * 7) % 256));
const TIME = '2027-01-02T13:38:41Z';
const call = (target, sent, answer, headers = []) => ({
  upstream: 'api',
  tool: `POST ${target}`,
  request: { method: 'POST', target, headers, body: Buffer.from(sent) },
  response: { status: 200, headers: [], body: Buffer.from(answer) },
});
const pages = Array.from({ length: 6 }, (_, at) =>
  call(`/pages/${at}`, '', JSON.stringify({ z: `page ${at} `.repeat(300), a: 1 })),
);

function upload(boundary) {
  const start = `--${boundary}\r\nContent-Disposition: form-data; name="photo"; filename="a.png"\r\n\r\n`;
  const body = Buffer.concat([Buffer.from(start), PHOTO, Buffer.from(`\r\n--${boundary}--\r\n`)]);
  return call('/photos', body, '{}', [['content-type', `multipart/form-data; boundary=${boundary}`]]);
}

function recording() {
  const dir = mkdtempSync(join(tmpdir(), 'toolreel-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const head = { format: 1, pins: [], upstreams: [{ name: 'api', kind: 'http', url: 'http://api.example' }] };
  const plan = { name: 'a', dir, head, now: TIME };
  const folder = join(dir, 'shared');
  return {
    dir,
    plan,
    save: (id, calls, replaces) => saveTake({ ...plan, id, replaces }, calls, TIME),
    read: (id) => readTake('a', dir, readHead(dir), id),
    text: (id) => readFileSync(takePath(dir, id), 'utf8'),
    sideFiles: () =>
      (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) =>
        name[0] === '.' ? [] : join(folder, name),
      ),
  };
}

test('the same bytes are stored once, whether uploaded in a form, downloaded or explored', () => {
  const { save, read, text, sideFiles, plan, dir } = recording();
  const takes = [save('one', [upload('first'), call('/photo', '', PHOTO)]), save('two', [upload('second')])];
  const visit = saveVisit({ ...plan, id: 'visit', explored: 'file' }, [call('/photo', '', PHOTO)], TIME);
  expect(sideFiles().map((file) => readFileSync(file).equals(PHOTO))).toEqual([true]);
  expect(text('one').length).toBeLessThan(2000);
  for (const { id, calls } of takes) expect(read(id).calls).toEqual(calls);
  expect(readVisits('a', dir, 'file')[0].calls).toEqual(visit.calls);
});

test('a side file is read only for its answer; one that is edited or missing is named, and recording again mends it', () => {
  const { save, read, sideFiles } = recording();
  const calls = [call('/log', '', 'line\r\n'.repeat(180_000))];
  save('one', calls);
  const [file] = sideFiles();
  writeFileSync(file, 'edited');
  const answer = () => responseOf(read('one'), 0).body;
  expect(read('one').calls).toHaveLength(1);
  expect(answer).toThrow(/\.body: has changed since it was recorded, and .*one\.json needs it/);
  save('one', calls, ['one']);
  expect(answer().equals(calls[0].response.body)).toBe(true);
  rmSync(file);
  expect(() => read('one')).toThrow(/\.body: no such file/);
});

test('a take that is loaded keeps its answers when a new one replaces it', () => {
  const { save, read, sideFiles } = recording();
  save('one', [call('/photo', '', PHOTO)]);
  const loaded = read('one');
  save('two', [call('/photo', '', 'gone')], ['one']);
  expect(sideFiles()).toEqual([]);
  expect(responseOf(loaded, 0).body.equals(PHOTO)).toBe(true);
});

test('a take spells out only what it adds, and needs no other take', () => {
  const { save, read, text, sideFiles, dir } = recording();
  const [first, ...later] = ['one', 'two', 'three'].map((id) =>
    save(id, [...pages, call(`/${id}`, '', `only in ${id}`)]),
  );
  expect(sideFiles()).toHaveLength(pages.length);
  expect(text('three')).toContain('only in three');
  expect(text('three').length).toBeLessThan(text('one').length / 8);

  const before = [text('one'), text('two')];
  for (const id of ['one', 'two']) writeTake(dir, readHead(dir), read(id));
  expect([text('one'), text('two')]).toEqual(before);

  rmSync(takePath(dir, first.id));
  for (const file of sideFiles())
    writeFileSync(file, `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`);
  for (const { id, calls } of later) expect(read(id).calls).toEqual(calls);
  writeFileSync(sideFiles()[0], readFileSync(sideFiles()[0], 'utf8').replace('200', '500'));
  expect(() => read('two')).toThrow('has changed since it was recorded');
});

test('replacing takes removes their side files, except those that another branch may use', () => {
  const { save, sideFiles, dir } = recording();
  const said = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => said.mockRestore());
  save('one', [upload('first')]);
  const committed = sideFiles();
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
  ])
    execFileSync('git', args, { cwd: dir });
  save('two', [call('/other', '', PHOTO.subarray(1))]);
  expect(sideFiles()).toHaveLength(2);
  save('two', pages, ['one', 'two']);
  expect(sideFiles()).toEqual(committed);
  expect(String(said.mock.calls)).toContain('1 side file that no take here uses stayed');
});
