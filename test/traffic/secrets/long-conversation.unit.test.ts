import { expect, test } from 'vitest';
import { parseJsonBytes } from '../../../src/base/json/bytes.js';
import { canonicalJson } from '../../../src/base/json/canonical.js';
import { redactSchema } from '../../../src/project/config/proxy.js';
import { withNumberedCallIds } from '../../../src/traffic/calls/conventions/tool-call-ids.js';
import { Redactor } from '../../../src/traffic/secrets/redactor.js';
import { secretRules } from '../../../src/traffic/secrets/rules.js';

const SECRET = 'Planted7q2Lm9Xc4Vb8Nn1Kd';
const turnOf = (messages) => Buffer.from(JSON.stringify({ model: 'm', messages, tools: [] }));
const pages = Array.from({ length: 40 }, (_, at) => [
  { role: 'assistant', tool_calls: [{ id: `id-${at}` }] },
  { role: 'tool', tool_call_id: `id-${at}`, content: `page ${at}, "a]" \\ `.repeat(60) },
]).flat();
const turnsOf = (messages) => messages.map((_, at) => turnOf(messages.slice(0, at + 1)));

function redactor() {
  const rules = secretRules(redactSchema.parse({}), {});
  const own = new Redactor({ ...rules, scanner: (text) => searched.push(text.length) && [] });
  const searched = [];
  return {
    searched,
    redact: (body) => own.request('llm', { method: 'POST', target: '/', headers: [], body }).body,
  };
}

test('each message is searched for secrets about once, however often it is sent', () => {
  const { searched, redact } = redactor();
  const turns = turnsOf(pages);
  for (const body of turns) expect(redact(body)).toBe(body);
  expect(searched.reduce((sum, length) => sum + length)).toBeLessThan(4 * turns.at(-1).length);
});

test('a secret is hidden in every turn, also in a message that was clean before it became known', () => {
  const messages = pages
    .with(3, { role: 'user', content: `just ${SECRET} here` })
    .with(30, { role: 'user', content: JSON.stringify({ api_key: SECRET }) });
  const { redact } = redactor();
  const turns = turnsOf(messages);
  const redacted = turns.map((body) => redact(body).toString()).slice(30);
  const [placeholder] = /TOOLREEL_\w+/.exec(redacted[0]);
  expect(redacted).toEqual(turns.slice(30).map((body) => body.toString().replaceAll(SECRET, placeholder)));
});

const said = (value) => ({ role: 'user', content: JSON.stringify(value) });
const [KIND, DATA] = [said({ kind: 'Secret', name: 'db' }), said({ data: { url: btoa(SECRET) } })];

test.each([
  ['an earlier message names its kind of document', pages.with(3, KIND).with(30, DATA), btoa(SECRET)],
  ['a later message names its kind of document', pages.with(3, DATA).with(30, KIND), btoa(SECRET)],
  ['the item before it is its name', pages.with(29, '--password').with(30, 'hunter2x9'), 'hunter2x9'],
])('a secret is hidden in every turn when %s', (_name, messages, secret) => {
  const { redact } = redactor();
  const redacted = turnsOf(messages.slice(0, 36)).map((body) => redact(body).toString());
  for (const turn of redacted.slice(30)) expect(turn).not.toContain(secret);
});

test('a turn has the value and the key that it has when read alone, after any edit of the turns before it', () => {
  const edits = [pages, pages.slice(2), pages.with(50, { role: 'user' }), pages.slice(0, 31), pages];
  const repeatedName = `${turnOf(pages).toString().slice(0, -1)},"messages":[1]}`;
  for (const body of [...turnsOf(pages).slice(20, 30), ...edits.map(turnOf), Buffer.from(repeatedName)]) {
    const [grown, alone] = [parseJsonBytes(body), JSON.parse(body)];
    expect(JSON.stringify(grown)).toBe(JSON.stringify(alone));
    expect(canonicalJson(withNumberedCallIds(grown))).toBe(canonicalJson(withNumberedCallIds(alone)));
  }
  const [before, after] = turnsOf(pages).slice(-2).map(parseJsonBytes);
  expect(after.messages[40]).toBe(before.messages[40]);
  expect(() => parseJsonBytes(turnOf(pages).subarray(0, -1))).toThrow(SyntaxError);
});
