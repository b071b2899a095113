import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ChangeReader } from '../../../src/base/changes/change.js';
import { ChangeWriter, worthwhileChanges } from '../../../src/base/changes/change-writer.js';

const prose = (seed, words) =>
  Array.from({ length: words }, (_, at) => (Math.imul(seed * 977 + at, 2654435761) >>> 12).toString(36)).join(
    ' ',
  );
const messages = (turns, seed = 0) =>
  Array.from({ length: turns }, (_, at) => ({ role: 'user', content: prose(seed + at, 150) }));

function stored(texts) {
  const [writer, reader] = [new ChangeWriter(), new ChangeReader()];
  const changes = texts.map((text, id) => JSON.stringify(writer.write(id, text)));
  expect(changes.map((change) => reader.read(JSON.parse(change), 'file').join(''))).toEqual(texts);
  return changes.join('').length;
}

test('any texts come back exactly', () => {
  const piece = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('},{"', '}]}', '\r\n', prose(1, 60), '😀'.repeat(150)),
  );
  const text = fc.array(piece).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(fc.array(text, { maxLength: 6 }), (texts) => void stored(texts)),
    { seed: 1, numRuns: 60 },
  );
});

test.each([
  ['grows at its end', (turn) => ({ messages: messages(turn), tools: [prose(99, 200)] })],
  [
    'starts with the time',
    (turn) => ({ system: `${7 ** (turn % 9)} ${prose(99, 500)}`, messages: messages(turn) }),
  ],
  [
    'moves a cache mark',
    (turn) => ({ messages: [...messages(turn - 1), { ...messages(turn).at(-1), cache: {} }] }),
  ],
  [
    'is one growing prompt',
    (turn) => ({
      prompt: messages(turn)
        .map(({ content }) => content)
        .join('\n'),
    }),
  ],
  ['forgets its oldest turns', (turn) => ({ messages: messages(turn).slice(-10) })],
  [
    'takes turns with two others',
    (turn) => ({ system: prose(99, 900), messages: messages(Math.ceil(turn / 3), 100 * (turn % 3)) }),
  ],
])('a conversation that %s costs about its own size', (_shape, bodyAt) => {
  const texts = Array.from({ length: 30 }, (_, at) => JSON.stringify(bodyAt(at + 1)));
  expect(stored(texts)).toBeLessThan(1.8 * JSON.stringify(messages(30)).length);
});

test('a short conversation, and a text that repeats nothing, stay whole', () => {
  const turns = (count) => Array.from({ length: count }, (_, at) => JSON.stringify(messages(at + 1)));
  expect(worthwhileChanges(turns(4))).toEqual([]);
  const changes = worthwhileChanges([prose(500, 100), undefined, ...turns(20)]);
  expect(changes.map(Boolean)).toEqual([false, false, ...Array(20).fill(true)]);
});

test.each([
  [{ base: 5, count: 1, lines: [[1, 1]] }, 'its base, 5, is not before it'],
  [{ base: 1, count: 9, lines: [[1, 9]] }, 'its base has no line 3'],
  [{ count: 2, lines: ['a'] }, 'it has 1 lines, and was written with 2'],
])('a damaged change is refused: %j', (change, cause) => {
  const reader = new ChangeReader();
  reader.read({ id: 1, count: 2, lines: ['a', 'b'] }, 'first');
  expect(() => reader.read({ id: 2, ...change }, 'second')).toThrow(`second: ${cause}`);
});
