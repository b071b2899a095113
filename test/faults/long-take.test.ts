import { constants } from 'node:buffer';
import { expect, test } from 'vitest';
import { inTurn, recorded, texts } from '../support/proxy.js';

test('a take that is longer than any string replays, and keeps its side files when another is added', async () => {
  const picture = 'ÿ\0'.repeat(5000);
  const { project, record, replay } = await recorded(
    ({ url }, response) => response.end(url === '/picture' ? picture : url),
    inTurn('/first', '/picture'),
  );
  const [take] = project.files('recordings/default/takes');
  const spaces = Buffer.alloc(constants.MAX_STRING_LENGTH, ' ');
  project.write(
    take,
    Buffer.concat([Buffer.from('\ufeff{'), spaces, Buffer.from(project.read(take).slice(1))]),
  );

  expect(await record(inTurn('/second'))).toMatchObject({ code: 0 });
  expect(texts(await replay(inTurn('/first', '/picture', '/second')))).toEqual([
    '/first',
    picture,
    '/second',
  ]);
});
