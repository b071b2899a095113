import { expect, test } from 'vitest';
import { OriginSwap } from '../../../src/traffic/calls/origins.js';

test("a link that calls the upstream's machine by its other name stays on the proxy", () => {
  const swap = new OriginSwap([{ from: 'http://127.0.0.1:3000', to: 'http://127.0.0.1:8700' }]);
  expect(swap.text('http://localhost:3000/a http://localhost:3001/b')).toBe(
    'http://127.0.0.1:8700/a http://localhost:3001/b',
  );
});

const outward = new OriginSwap([{ from: 'https://api.shop.example', to: 'http://127.0.0.1:8700' }]);

test.each([
  ['https://Ann@api.shop.example/a', 'http://Ann@127.0.0.1:8700/a'],
  ['"https:\\/\\/ann:p%40w@api.shop.example:443\\/a"', '"http:\\/\\/ann:p%40w@127.0.0.1:8700\\/a"'],
  ['<//ann@api.shop.example>', '<//ann@127.0.0.1:8700>'],
  ['ssh://git@api.shop.example/a ann@api.shop.example https://b.example/ann@api.shop.example', undefined],
])('a link with a user stays on the proxy, however it is split: %s', (link, swapped = link) => {
  expect(outward.text(link)).toBe(swapped);
  for (let cut = 0; cut < link.length; cut++) {
    const swap = outward.stream();
    const pieces = [link.slice(0, cut), link.slice(cut)].map((piece) => swap(Buffer.from(piece)));
    expect([...pieces, swap()].join('')).toBe(swapped);
  }
});
