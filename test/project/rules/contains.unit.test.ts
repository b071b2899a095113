import { expect, test } from 'vitest';
import { matches } from '../../../src/project/rules/matcher.js';

test.each([
  [10, ['10 left', 'There are 10.', '$10.00', 'order A-10', '10kg', '(10)', '5-10', '9,10,11', 'No...10']],
  [-3, ['it is -3 degrees']],
  [1200, ['1,200 units', '1200']],
  [0.5, ['0.50', 'about .5']],
])('$contains finds the number %d', (number, texts) => {
  expect(texts.filter((text) => !matches({ $contains: number }, text))).toEqual([]);
});

test.each([
  [10, ['100 left', '2010', '10.5', '0.10', '.10', '-10', '10,000', '1,010', '10.0.0.1', 'id 3f10a9']],
  [3, ['it is -3 degrees']],
  [200, ['1,200 units']],
])('$contains does not take part of another number for %d', (number, texts) => {
  expect(texts.filter((text) => matches({ $contains: number }, text))).toEqual([]);
});

test('digits in quotes are text', () => {
  expect(matches({ $contains: '10' }, '100 left')).toBe(true);
});

test('what must not be in an answer must not be in its fields either', () => {
  const pattern = { $not: { $contains: 'refunded' } };
  expect(matches(pattern, { notes: [{ text: 'I refunded it' }] })).toBe(false);
  expect(matches(pattern, { refunded: false })).toBe(true);
});
