import { expect, test } from 'vitest';
import { succeeded } from '../../../src/project/trajectory/entry.js';
import { withTaskResults } from '../../../src/traffic/mcp/tasks.js';

const entry = (kind, tool, args, result, rest = {}) => ({
  upstream: 'lab',
  outcome: 'live',
  status: 200,
  kind,
  tool,
  args,
  result,
  ...rest,
});
const working = { taskId: 't', status: 'working' };
const later = (method, result, rest) => entry('protocol', method, { taskId: 't' }, result, rest);
const content = [{ type: 'text', text: 'done' }];
const _meta = { 'io.modelcontextprotocol/related-task': { taskId: 't' } };

test.each([
  ['fetched', { task: working }, [later('tasks/result', { content, _meta })], { content }, true],
  [
    'fetched as an error',
    { task: working },
    [later('tasks/result', { isError: true }, { isError: true })],
    { isError: true },
    false,
  ],
  [
    'inside its status',
    { resultType: 'task', ...working },
    [later('tasks/get', { status: 'completed', result: { content } })],
    { content },
    true,
  ],
  [
    'failed',
    { resultType: 'task', ...working },
    [later('tasks/get', { status: 'failed', error: { code: 1 } })],
    { error: { code: 1 } },
    false,
  ],
  [
    'cancelled',
    { task: working },
    [later('tasks/cancel', { status: 'cancelled' })],
    { error: { message: 'the task was cancelled' } },
    false,
  ],
  ['never fetched', { task: working }, [later('tasks/get', working)], { task: working }, false],
  [
    "another server's",
    { task: working },
    [later('tasks/result', { content }, { upstream: 'x' })],
    { task: working },
    false,
  ],
])('a task is graded on its result: %s', (_, handle, rest, result, isSuccess) => {
  const [call] = withTaskResults([entry('tool', 'research', {}, handle), ...rest]);
  expect([call.result, succeeded(call)]).toEqual([result, isSuccess]);
});
