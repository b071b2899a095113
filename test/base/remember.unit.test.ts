import { afterEach, expect, test, vi } from 'vitest';
import { remembering } from '../../src/base/remember.js';

afterEach(() => vi.restoreAllMocks());

test('a flood of new inputs is answered rightly, and remembering resumes after it', () => {
  const now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const compute = vi.fn((text) => text.length);
  const lengthOf = remembering(compute);
  const flood = Array.from({ length: 10_000 }, (_, n) => `${n}`);
  expect(flood.map((text) => lengthOf(text))).toEqual(flood.map((text) => text.length));
  const timesComputed = () => {
    compute.mockClear();
    expect([lengthOf('late'), lengthOf('late')]).toEqual([4, 4]);
    return compute.mock.calls.length;
  };
  expect(timesComputed()).toBe(2);
  now.mockReturnValue(1000);
  expect(timesComputed()).toBe(1);
});
