import { expect, test } from 'vitest';
import { conversationOf } from '../../../src/traffic/conversation/conversation.js';
import { NewInRequests } from '../../../src/traffic/conversation/news.js';
import { conversationLines } from '../../../src/traffic/conversation/terminal-lines.js';
import { chatTurn, sentCall, trajectoryFrom } from '../../support/model-turns.js';

const [user, assistant] = ['user', 'assistant'].map((role) => (content) => ({ role, content }));

function modelCall(url, body, result, more = {}) {
  return chatTurn({ request: { method: 'POST', url, headers: {}, body }, result, ...more });
}
const chat = (messages, content, more) =>
  modelCall('/v1/chat/completions', { messages }, { choices: [{ message: { content } }] }, more);
const output = (text) => [{ type: 'message', content: [{ type: 'output_text', text }] }];

const outline = (turns) => turns.map(({ input, steps, reply }) => [input, steps.length, reply]);
const read = (...entries) => conversationOf(trajectoryFrom(...entries));
const toldIn = (turns) =>
  turns.flatMap(({ steps }) => steps.map(({ said }) => said?.told.map(({ text }) => text)));

test('the same words from the user open a turn each time, with a whole history or a window of it', () => {
  const history = [user('yes'), assistant('One?'), user('yes')];
  const turns = read(
    chat([user('yes')], 'One?'),
    chat(history, 'Two?'),
    chat([assistant('Two?'), user('yes')], 'Done.'),
  );
  expect(outline(turns)).toEqual([
    ['yes', 1, 'One?'],
    ['yes', 1, 'Two?'],
    ['yes', 1, 'Done.'],
  ]);
  expect(toldIn(turns).flat()).toEqual([]);
});

test('a conversation that the provider keeps has turns too, and a background reply has its words', () => {
  const poll = { method: 'GET', url: '/v1/responses/r2', headers: {} };
  const turns = read(
    modelCall('/v1/responses', { input: 'yes' }, { id: 'r1', output: output('Sure?') }),
    modelCall('/v1/responses', { input: 'yes', previous_response_id: 'r1' }, { id: 'r2', status: 'queued' }),
    chatTurn({ request: poll, result: { id: 'r2', status: 'completed', output: output('Done.') } }),
  );
  expect(outline(turns)).toEqual([
    ['yes', 1, 'Sure?'],
    ['yes', 2, 'Done.'],
  ]);
});

test("a retry, a tool's result in a prompt and a classifier's prompt open no turn", () => {
  const asked = [user('Refund 7.')];
  const turns = read(
    chat(asked, '', { status: 529 }),
    chat(asked, 'Action: refund'),
    sentCall('refund'),
    chat([...asked, assistant('Action: refund'), user('Observation: ok')], 'Done.'),
    chat([user('Is this polite? Done.')], 'yes'),
  );
  expect(turns).toHaveLength(1);
  expect(toldIn(turns)).toEqual([[], [], undefined, ['Observation: ok'], ['Is this polite? Done.']]);
});

test('of a prompt that grows, only the addition is told', () => {
  const prompt = 'Think. '.repeat(50);
  const turns = read(chat([user(prompt)], 'a'), chat([user(`${prompt}Seen: 7`)], 'b'));
  expect(toldIn(turns)[1]).toEqual(['…Seen: 7']);
});

test("a trial's turns are its case's, also one with no call", () => {
  const known = ['a', 'b', 'c'].map((input) => ({ input, reply: input.toUpperCase() }));
  const calls = trajectoryFrom(sentCall('get_x', {}, { turn: 0 }), sentCall('get_x', {}, { turn: 2 }));
  expect(outline(conversationOf(calls, known))).toEqual([
    ['a', 1, 'A'],
    ['b', 0, 'B'],
    ['c', 1, 'C'],
  ]);
  const unnumbered = trajectoryFrom(sentCall('get_x'), sentCall('get_x'));
  expect(outline(conversationOf(unnumbered, known))).toEqual([[undefined, 2, undefined]]);
});

test('each value of a request stands whole in the first call that sent it, and in no later one', () => {
  const [news, system] = [new NewInRequests(), 's'.repeat(300)];
  const first = { system, messages: [user('a'), assistant('b')], stop: ['x'] };
  expect(news.of(first, 1)).toEqual(first);
  expect(news.of({ ...first, messages: [...first.messages, user('c')] }, 2)).toEqual({
    system: '… as in call 1',
    messages: ['… 2 items sent before', user('c')],
    stop: ['x'],
  });
});

test('a request whose one prompt grows does not grow with it, and what spans the seam stays whole', () => {
  const [news, prompt] = [new NewInRequests(), `${'Think. '.repeat(2000)}sec`];
  news.of({ messages: [user(prompt)] }, 1);
  const shown = JSON.stringify(news.of({ messages: [user(`${prompt}ret`)] }, 2));
  expect(shown).toMatch(/as in call 1.*secret/);
  expect(shown.length).toBeLessThan(1200);
});

test('in a terminal, marks show and no words can pass for a call', () => {
  const marked = sentCall('get_x', {}, { approximate: true, explored: true, renamed: true });
  const lines = [...conversationLines(read(marked, chat([user('Hi')], 'Done.\n  9  live 200  refund')))];
  expect(lines[1]).toContain('get_x {} [approximate] [explored] [renamed]');
  expect(lines.slice(-2)).toEqual(['reply: Done.', '|   9  live 200  refund']);
});

test('a command is shown by what it printed, or else with its stderr', () => {
  const ran = (stdout, stderr) => sentCall('git', {}, { result: { stdout, stderr, exitCode: 0 } });
  const lines = [...conversationLines(read(ran('clean', ''), ran('', 'no repository')))];
  expect(lines.join()).toMatch(/→ "clean".*no repository/);
});
