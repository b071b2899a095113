import { expect, test } from 'vitest';
import { makeSuite, recordedSuite } from '../support/suite.js';

const files = { 'repo/sum.txt': '1 + 1 = 3\n', 'repo/.gitignore': 'build/\n' };
const coding = (agent, one = {}) =>
  makeSuite('', { config: { agent }, files, cases: { a: { workspace: 'repo', ...one } } });

test('each trial edits a fresh copy outside the project, and its diff and checks are graded', async () => {
  const agent =
    'cat sum.txt; pwd; echo "1 + 1 = $((2 + TOOLREEL_TRIAL))" > sum.txt; echo new > new.txt; mkdir build; touch build/x';
  const suite = coding(agent, { checks: ['grep "= 2" sum.txt'], expect: { diff: { $contains: '+new' } } });
  await suite.toolreel('eval --trials 2 --concurrency 1 --out out');
  expect(suite.verdicts()).toEqual(['pass', 'fail']);
  const [start, folder] = suite.trial('a/1').answer.split('\n');
  expect([start, folder.startsWith(suite.dir), suite.read('repo/sum.txt')]).toEqual([
    '1 + 1 = 3',
    false,
    '1 + 1 = 3\n',
  ]);
  const diff = suite.read('out/trials/agent/a/0/diff.patch');
  expect(diff).toMatch(/--- a\/sum.txt\n\+\+\+ b\/sum.txt\n.*\n-1 \+ 1 = 3\n\+1 \+ 1 = 2\n/);
  expect(diff).not.toContain('build/x');
});

test('what the agent commits is still in the diff', async () => {
  const suite = coding(
    'rm sum.txt; git init -q; git add -A; git -c user.name=a -c user.email=a@example.com commit -qm x',
  );
  await suite.toolreel('run --out out');
  expect(suite.trial().error).toBe(null);
  expect(suite.read('out/trials/agent/a/0/diff.patch')).toContain('deleted file');
});

test('an agent that removes its workspace loses only its own trial', async () => {
  const suite = coding('test $TOOLREEL_TRIAL = 1 || rm -r "$PWD"');
  await suite.toolreel('eval --trials 2 --out out');
  expect(suite.verdicts()).toEqual(['error', 'pass']);
});

test('a check that hangs fails at the timeout', async () => {
  const suite = coding('true', { checks: ['sleep 60'], timeout: 0.5 });
  expect((await suite.toolreel('eval')).stdout).toContain('"sleep 60" did not finish');
});

const item = (id, type, fields, when = 'completed') => ({
  type: `item.${when}`,
  item: { id, type, ...fields },
});
const started = [{ type: 'thread.started', thread_id: 't' }, { type: 'turn.started' }];
const completed = (input_tokens) => ({
  type: 'turn.completed',
  usage: { input_tokens, cached_input_tokens: 5, output_tokens: 7 },
});
const print = (events) => `for (const event of ${JSON.stringify(events)}) answer(event);`;

test('Codex events give calls, tokens and the answer, and a proxied call counts once', async () => {
  const events = [
    ...started,
    item('1', 'command_execution', { command: 'ls', status: 'in_progress' }, 'started'),
    item('1', 'command_execution', {
      command: 'ls',
      aggregated_output: 'a',
      exit_code: 0,
      status: 'completed',
    }),
    { type: 'error', message: 'Reconnecting... 1/5' },
    item('2', 'mcp_tool_call', { server: 'shop', tool: 'order', arguments: {}, status: 'completed' }),
    item('3', 'web_search', { query: 'refunds' }),
    item('4', 'file_change', { changes: [{ path: 'a.js', kind: 'update' }], status: 'completed' }),
    item('5', 'agent_message', { text: '{"done":true}' }),
    completed(900),
  ];
  const suite = await recordedSuite(`await get('/order'); ${print(events)}`, {
    config: { tools: { order: { readOnly: true } } },
  });
  expect((await suite.toolreel('eval --out out')).code).toBe(0);
  expect(suite.calls().map(({ seq, tool, via }) => [seq, tool, via])).toEqual([
    [1, 'command_execution', 'agent'],
    [2, 'order', undefined],
    [3, 'web_search', 'agent'],
    [4, 'file_change', 'agent'],
  ]);
  expect(suite.lines('out/results.jsonl')).toMatchObject([
    { recommendation: { done: true }, tool_calls: 4, input_tokens: 900, output_tokens: 7 },
  ]);
});

test("a resumed Codex thread's running total is not counted twice", async () => {
  const script = `if (input === 'one') { ${print([...started, completed(100)])} } else { ${print([...started, completed(250)])} }`;
  const suite = makeSuite(script, { cases: { a: { turns: ['one', 'two'] } } });
  await suite.toolreel('run --out out');
  expect(suite.trial().reported.inputTokens).toBe(250);
});

test.each([
  [
    [...started, { type: 'turn.failed', error: { message: 'out of quota' } }],
    'failed its turn: out of quota',
  ],
  [started, 'did not complete its turn'],
  [[...started, 'a banner', completed(1)], 'printed a line that is no Codex event'],
])('a broken Codex log is an error: %#', async (events, error) => {
  const suite = makeSuite(print(events));
  await suite.toolreel('run --out out');
  expect(suite.trial().error).toContain(error);
});
