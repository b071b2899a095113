import { expect, test, vi } from 'vitest';
import { Race } from '../../../src/traffic/replay/races.js';
import { answerOf } from '../../../src/traffic/replay/recorded.js';
import { ReplayState } from '../../../src/traffic/replay/state.js';
import { indexOf, record } from '../../support/stateful-api.js';

test('hundreds of writes that all overlapped replay in any order, each once, and a read waits for them all', () => {
  const writes = Array.from({ length: 300 }, (_, id) => ({ tool: 'add', id }));
  const read = { tool: 'list_all' };
  const steps = [...writes.map((call, at) => ({ call, overlaps: writes.length - 1 - at })), { call: read }];
  const { index, resolve } = indexOf([record(({ id = 'all' }) => [200, id], steps)], {});
  const state = new ReplayState(index);
  const answerTo = (call) => {
    const served = state.serve(resolve(call));
    return served && JSON.parse(answerOf(served).body.toString());
  };
  const [first, ...rest] = writes;
  const listings = vi.spyOn(Race.prototype, 'writes', 'get');
  expect(rest.toReversed().map(answerTo)).toEqual(rest.toReversed().map(({ id }) => id));
  // To list the others for each write would take time by the square.
  expect(listings).not.toHaveBeenCalled();
  expect([read, rest[0], first, read].map(answerTo)).toEqual([undefined, undefined, 0, 'all']);
});
