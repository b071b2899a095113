import { expect, test } from 'vitest';
import { TakePaths } from '../../../src/commands/view/recording/paths.js';
import { toolUse, trajectoryFrom } from '../../support/model-turns.js';

test('a take is compared with the older one that it follows longest, also by the tools that only a model saw', () => {
  const paths = new TakePaths({ takes: [] });
  const add = (id, ...orders) =>
    paths.add(id, trajectoryFrom(...orders.flatMap((order) => toolUse('get_order', { order }))));
  expect([add('a', 1, 2), add('b', 1, 3), add('c', 1, 3), add('d', 1, 3, 4), add('e', 1), add('f')]).toEqual([
    undefined,
    { seq: 5, text: 'Differs from take a, which calls get_order {"order":2}' },
    { text: 'The same tool calls as take b' },
    { seq: 8, text: 'Goes on where take b ends' },
    { text: 'Ends before take a, which calls get_order {"order":2}' },
    undefined,
  ]);
});
