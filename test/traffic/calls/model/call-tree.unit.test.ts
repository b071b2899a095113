import { describe, expect, test } from 'vitest';
import { chatTurn, sentCall, toolUse, trajectoryFrom } from '../../../support/model-turns.js';

/** Each tool entry as the path of names that leads to it. */
function paths(...entries) {
  const trajectory = trajectoryFrom(...entries);
  const pathOf = ({ parent, tool, args }) =>
    `${parent ? `${pathOf(trajectory[parent - 1])} > ` : ''}${tool}${args.n ? `#${args.n}` : ''}`;
  return trajectory.filter(({ kind }) => kind === 'tool').map(pathOf);
}
const effectOf = (name, ...entries) => trajectoryFrom(...entries).find(({ tool }) => tool === name).effect;

describe('requests', () => {
  test('all between the asking and the result belong to the only open call', () => {
    const use = toolUse('close_issue', { n: 7 }, [sentCall('GET /user'), sentCall('PATCH /issues/7')]);
    expect(paths(sentCall('GET /before'), ...use, sentCall('GET /after'))).toEqual([
      'GET /before',
      'close_issue#7',
      'close_issue#7 > GET /user',
      'close_issue#7 > PATCH /issues/7',
      'GET /after',
    ]);
  });

  test.each([
    ['a part of its path', sentCall('GET /acme/web/issues/8'), 'get_issue#8 > '],
    ['an arg', sentCall('POST /lookup', { number: '7' }), 'get_issue#7 > '],
    ['words in a text', sentCall('GET /search', { q: 'is:open flaky test' }), 'search > '],
    ['its name behind a prefix', sentCall('refund'), 'mcp__shop__refund > '],
    ['its answer', sentCall('GET /latest', {}, { result: { hits: 3 } }), 'search > '],
    ['nothing when several share its values', sentCall('GET /acme/web'), ''],
    ['nothing when it has none', sentCall('GET /user'), ''],
    ['nothing when an id is only part of a number', sentCall('GET /issues/78'), ''],
  ])('among several open calls, a request is placed by %s', (_, request, parent) => {
    const asks = {
      a: ['get_issue', { repo: 'acme/web', n: 7 }],
      b: ['get_issue', { repo: 'acme/web', n: 8 }],
      c: ['search', { query: 'flaky test' }],
      d: ['mcp__shop__refund'],
    };
    const results = { a: 1, b: 2, c: { hits: 3 }, d: 4 };
    expect(paths(chatTurn({ asks }), request, chatTurn({ results })).at(-1)).toBe(parent + request.tool);
  });

  test('two calls that are alike get one request each', () => {
    const asks = { a: ['refund', { id: 7 }], b: ['refund', { id: 7 }] };
    const entries = trajectoryFrom(chatTurn({ asks }), sentCall('refund'), sentCall('refund'));
    expect(entries.slice(3).map(({ parent }) => parent)).toEqual([2, 3]);
  });

  test('a call that the agent left behind holds nothing that came after the next turn', () => {
    const entries = [
      chatTurn({ asks: { z: ['final_answer'] }, prompt: 'First.' }),
      ...toolUse('get_issue', {}),
    ];
    expect(paths(...entries, sentCall('GET /after'))).toEqual(['final_answer', 'get_issue', 'GET /after']);
  });

  test('a call that the agent stopped after has the answer of its request', () => {
    const [, call] = trajectoryFrom(
      chatTurn({ asks: { a: ['get_issue'] } }),
      sentCall('GET /7', {}, { result: 7 }),
    );
    expect(call).toMatchObject({ outcome: 'live', status: 200, result: 7 });
  });

  test('what a recorded function sends stays its own, under the new numbers', () => {
    const use = toolUse('ask_db', {}, [sentCall('run_sql'), sentCall('POST /query', {}, { parent: 2 })]);
    expect(paths(...use).at(-1)).toBe('ask_db > run_sql > POST /query');
  });
});

test.each([
  ['write', 'get_issue', [sentCall('DELETE /issues/7')], 'done'],
  ['write', 'purge_user', [sentCall('GET /users/7', {}, { result: { id: 7 } })], { id: 7 }],
  ['write', 'cleanup', [sentCall('GET /users/7')], 'gone'],
  ['read', 'weather', [sentCall('GET /forecast', {}, { result: { c: 20, wind: 3 } })], { degrees: 20 }],
  ['read', 'mcp__shop__stock', [sentCall('stock', {}, { effect: 'read' })], 'many'],
])('it is a %s when the model calls %s', (effect, name, requests, result) => {
  expect(effectOf(name, ...toolUse(name, {}, requests, result))).toBe(effect);
});

describe('other agents', () => {
  const refunding = (first) => [
    chatTurn({ asks: { r: ['refund'] }, tools: ['refund'], ...first }),
    sentCall('POST /refunds'),
    chatTurn({ results: { r: 'ok' }, tools: ['refund'] }),
  ];

  test.each([
    ['its result', { results: { h: { assistant: 'Billing' } } }],
    ['a history that leaves it out', { prompt: 'Filtered.' }],
  ])('a handoff with %s is a read, and holds the calls of the next agent', (_, first) => {
    const entries = [chatTurn({ asks: { h: ['transfer_to_billing'] } }), ...refunding(first)];
    expect(paths(...entries).at(-1)).toBe('transfer_to_billing > refund > POST /refunds');
    expect(effectOf('transfer_to_billing', ...entries)).toBe('read');
  });

  test('a transfer of money is no handoff', () => {
    expect(effectOf('transfer_to_savings', ...toolUse('transfer_to_savings', { amount: 5 }))).toBe('write');
  });

  test('a sub-agent is a read, and holds its own calls alone', () => {
    const task = { input: 'Refund order 7.' };
    const entries = [
      chatTurn({ asks: { s: ['refund_orders', task] } }),
      ...refunding({ prompt: task.input }),
      chatTurn({ results: { s: 'ok' }, asks: { n: ['notify'] } }),
    ];
    expect(paths(...entries).slice(2)).toEqual(['refund_orders > refund > POST /refunds', 'notify']);
    expect(effectOf('refund_orders', ...entries)).toBe('read');
  });

  test('sub-agents that run side by side are told apart by their tasks', () => {
    const asks = { a: ['research', { input: 'Cats', n: 1 }], b: ['research', { input: 'Dogs', n: 2 }] };
    const entries = [
      chatTurn({ asks }),
      chatTurn({ prompt: 'Dogs', asks: { d: ['get_dog'] } }),
      chatTurn({ prompt: 'Cats', asks: { c: ['get_cat'] } }),
      chatTurn({ results: { a: 1, b: 2 } }),
    ];
    expect(paths(...entries).slice(2)).toEqual(['research#2 > get_dog', 'research#1 > get_cat']);
  });

  test.each([
    ['read', 'Once upon a time.'],
    ['write', 'Saved.'],
  ])('a tool whose model has no tools is a %s when it returns "%s"', (effect, result) => {
    const inner = chatTurn({
      prompt: 'Cats',
      result: { choices: [{ message: { content: 'Once upon a time.' } }] },
    });
    expect(effectOf('write_story', ...toolUse('write_story', { about: 'Cats' }, [inner], result))).toBe(
      effect,
    );
  });

  test('a tool that has a model write its text is still a write', () => {
    expect(effectOf('send_email', ...toolUse('send_email', {}, [chatTurn({ prompt: 'Draft.' })]))).toBe(
      'write',
    );
  });
});

test.each([
  ['exec_command', { cmd: 'rm -rf a' }],
  ['shell_command', { command: 'rm -rf a' }],
  ['shell', { command: ['bash', '-lc', 'rm -rf a'] }],
  ['shell', { commands: ['rm -rf a'] }],
])('%s %j is a command_execution', (name, args) => {
  const [, call] = trajectoryFrom(...toolUse(name, args));
  expect(call).toMatchObject({ tool: 'command_execution', args: { command: 'rm -rf a' }, effect: 'write' });
});

describe('an MCP tool behind the name that its client has for the server', () => {
  const request = { method: 'POST', url: '/', headers: {}, body: { method: 'tools/call' } };
  const read = (tool, args = {}) => sentCall(tool, args, { effect: 'read', request });

  test('is placed by that name', () => {
    const asks = { a: ['memory_graph'], b: ['memory_stats'] };
    expect(paths(chatTurn({ asks }), read('stats'), read('graph')).slice(2)).toEqual([
      'memory_stats > stats',
      'memory_graph > graph',
    ]);
  });

  test.each([
    ['memory_open_nodes', { n: 7 }, 'read'],
    ['memory_open_nodes', { n: 7, andThen: 'drop' }, 'write'],
    ['delete_open_nodes', { n: 7 }, 'write'],
    ['reopen_nodes', { n: 7 }, 'write'],
  ])('%s with %j is a %s', (name, args, effect) => {
    expect(effectOf(name, ...toolUse(name, args, [read('open_nodes', { n: 7 })]))).toBe(effect);
  });
});
