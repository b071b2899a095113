import { expect, test } from 'vitest';
import { during, inTurn, recorded, texts } from '../../support/proxy.js';

const BYTES = Buffer.from([0, 255, 128]);
const upload = ['/upload', { body: BYTES, headers: { authorization: 'Bearer s3cret-of-the-user' } }];

async function twoTakes() {
  let uploads = 0;
  const handler = ({ url, body }, response) =>
    url === '/upload' ? response.end(++uploads && body) : { url, uploads };
  const made = await recorded(handler, inTurn('/count', upload, '/count'));
  uploads = 0;
  await made.record(inTurn('/other?a=1'));
  return made.project;
}

test('an exported HAR holds no secret, and imports as the same takes', async () => {
  const project = await twoTakes();
  await project.run(['export', 'default', '--har', 'out.har']);
  const { log } = JSON.parse(project.read('out.har'));
  expect([log.version, log.pages.length, log.entries.length]).toEqual(['1.2', 2, 4]);
  expect(project.read('out.har')).not.toContain('s3cret');

  await project.run(['import', 'out.har', '--name', 'copy']);
  const replayed = await during(
    project,
    ['replay', 'copy'],
    inTurn('/other?a=1', '/count', upload, '/count'),
  );
  expect(replayed.value[2].body).toEqual(BYTES);
  expect(
    texts(replayed)
      .toSpliced(2, 1)
      .map((text) => JSON.parse(text).uploads),
  ).toEqual([0, 0, 1]);
});

test('a fixture export names the answers that it has no room for', async () => {
  const project = await twoTakes();
  const { stderr } = await project.run(['export', '--fixture', 'out.json']);
  expect(stderr).toMatch(/left out 1 call.*call 3 \(GET \/count\): the same call has another answer/s);
});
