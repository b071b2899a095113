import { expect, test } from 'vitest';
import { OriginSwap } from '../../../src/traffic/calls/origins.js';

test("a link that calls the upstream's machine by its other name stays on the proxy", () => {
  const swap = new OriginSwap([{ from: 'http://127.0.0.1:3000', to: 'http://127.0.0.1:8700' }]);
  expect(swap.text('http://localhost:3000/a http://localhost:3001/b')).toBe(
    'http://127.0.0.1:8700/a http://localhost:3001/b',
  );
});
