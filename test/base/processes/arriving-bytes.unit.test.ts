import { expect, test } from 'vitest';
import { ArrivingBytes } from '../../../src/base/processes/arriving-bytes.js';

const pieces = Array.from({ length: 12 }, (_, n) => Buffer.alloc(1e6, n));

test.each([12e6, 10.5e6, 20e6, 5, Number.NaN])(
  'a large body is whole when its length was stated as %d',
  (stated) => {
    const body = new ArrivingBytes(stated);
    for (const piece of pieces) body.add(piece);
    expect(body.take().equals(Buffer.concat(pieces))).toBe(true);
  },
);
