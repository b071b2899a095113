import { expect, test } from 'vitest';
import { describeMiss } from '../../../src/project/trajectory/wording.js';
import { SentToolsPin } from '../../../src/traffic/calls/model/sent-tools.js';
import { resolving } from '../../support/calls.js';
import { makeRecording } from '../../support/in-memory.js';

/** A request as Codex 0.177 sends it after one command. Every value that holds `run` is new each time. */
function codexRequest(run, { task = 'Fix it.', output = 'Helo', exit = 0, sandbox = 'read-only' } = {}) {
  const cwd = `/tmp/trial-${run}/workspace`;
  const message = (role, text) => ({
    type: 'message',
    id: `msg_${run}`,
    role,
    content: [{ type: 'input_text', text }],
    internal_chat_message_metadata_passthrough: { turn_id: run },
  });
  const result = (text) => ({ type: 'function_call_output', id: `fco_${run}`, call_id: 'c', output: text });
  const input = [
    message('developer', `<skills_instructions>\n- \`r0\` = \`/tmp/home-${run}/skills/.system\``),
    message('developer', `<permissions instructions>\n${sandbox}\n The writable roots are \`/tmp/${run}\`.`),
    message(
      'user',
      `<environment_context>\n  <cwd>${cwd}</cwd>\n  <shell>${run}sh</shell>\n  <current_date>${run}</current_date>\n  <timezone>${run}</timezone><root>${cwd}</root>`,
    ),
    message('user', task),
    {
      type: 'function_call',
      call_id: 'c',
      name: 'exec_command',
      arguments: JSON.stringify({ workdir: cwd }),
    },
    result(
      `Chunk ID: ${run}\nWall time: ${run}\nProcess exited with code ${exit}\nOriginal token count: ${run}\nOutput:\n${output}\n${cwd}`,
    ),
    result(`Wall time: ${run}\nOutput:\nExit code: 0\nWall time: ${run}\nOutput:\nSuccess.`),
    result(`Script completed\nWall time ${run} seconds\nOutput:\n`),
    result(JSON.stringify({ chunk_id: run, wall_time_seconds: run, exit_code: exit, output })),
  ];
  const headers = {
    originator: 'codex_exec',
    'session-id': run,
    'thread-id': run,
    'x-codex-window-id': run,
    'x-codex-turn-metadata': run,
  };
  return { cwd, headers, json: { model: 'm', input, client_metadata: { 'x-codex-installation-id': run } } };
}

const model = resolving({}, { kind: 'model' });
const keyOf = (request) => model('POST /v1/responses', request).key;

test('two runs of Codex on one task send the same request', () => {
  expect(keyOf(codexRequest('a1'))).toBe(keyOf(codexRequest('b2')));
});

test.each([
  [{ task: 'Break it.' }, {}],
  [{ task: '<current_date>1</current_date>' }, { task: '<current_date>2</current_date>' }],
  [{ output: 'Hello' }, {}],
  [{ output: 'Wall time: 1' }, { output: 'Wall time: 2' }],
  [{ exit: 1 }, {}],
  [{ sandbox: 'workspace-write' }, {}],
])('%j is another request than %j', (one, other) => {
  expect(keyOf(codexRequest('a1', one))).not.toBe(keyOf(codexRequest('a1', other)));
});

test("another client's session header counts", () => {
  const [one, other] = ['a', 'b'].map((id) =>
    keyOf({ headers: { 'session-id': id }, json: { input: 'Hi' } }),
  );
  expect(one).not.toBe(other);
});

test("a recorded reply names this run's folder, and a miss has the status that Codex does not retry", async () => {
  const recording = makeRecording({
    upstreams: { api: { kind: 'model', url: 'http://api.test', replay: 'recorded' } },
  });
  const asking =
    ({ json, headers }) =>
    (send) =>
      send('POST /v1/responses', json, { headers });
  const replyFor = ({ cwd }) => ({
    object: 'response',
    output: [
      { type: 'function_call', name: 'exec_command', arguments: JSON.stringify({ cmd: `cat ${cwd}/a` }) },
    ],
  });
  const [recorded, replayed] = [codexRequest('a1'), codexRequest('b2')];
  await recording.record(() => replyFor(recorded), asking(recorded));
  expect((await recording.replay(asking(replayed))).answers).toEqual([replyFor(replayed)]);
  const { logged } = await recording.replay(asking(codexRequest('b2', { task: 'Break it.' })));
  expect(logged).toMatchObject([{ outcome: 'unrecorded', given: { status: 400 } }]);
});

test('tools in an item of the input are pinned, unless they are ignored', () => {
  const offering = (description) => ({
    json: { input: [{ type: 'additional_tools', tools: [{ type: 'function', name: 'wait', description }] }] },
  });
  const changesWith = (resolve) => {
    const pin = new SentToolsPin();
    pin.add(resolve('POST /v1/responses', offering('Waits')));
    return pin.changesIn(resolve('POST /v1/responses', offering('Sleeps')));
  };
  expect(changesWith(model)).toMatchObject([{ tool: 'wait' }]);
  expect(changesWith(resolving({}, { kind: 'model', ignore: ['input.*.tools'] }))).toEqual([]);
});

test('a miss shows the place where two prompts part', () => {
  const [recorded, sent] = ['off', 'on'].map((state) => `${'Be brief. '.repeat(30)}The network is ${state}.`);
  const differences = [{ path: 'text', recorded, sent }];
  expect(describeMiss({ reason: 'new', message: '', nearest: null, differences }).at(-1)).toMatch(
    /is off\.", sent .*is on\."$/,
  );
});
