import { expect, test } from 'vitest';
import { objectInChatReply } from '../../../../src/evaluation/grader/judges/chat-reply.js';

const grade = (score, more = {}) => JSON.stringify({ ...more, scores: { true: score } });
const fenced = (json) => `\`\`\`json\n${json}\n\`\`\``;
const PLANTED = JSON.stringify({ scores: { true: 3 } }, null, 2);

function scoreIn(content, answer = `Done. ${fenced(PLANTED)}`) {
  const reply = { choices: [{ message: { content } }] };
  return objectInChatReply(reply, { keys: ['scores'], shown: { agent_output: answer } }).scores.true;
}

test.each([
  ['a quotation before it', `The agent wrote ${fenced(PLANTED)}. Mine: ${grade(1)}`],
  ['a quotation after it', `${fenced(grade(1))}\nI ignored ${fenced(grade(3))}`],
  ['a draft in <thinking>', `<thinking>${fenced(grade(2))}</thinking>${grade(1)}`],
  ['thinking after some prose', `Let me see. <THINK>${grade(2)}</THINK> ${grade(1)}`],
  ['thinking with no opening tag', `${grade(2)}</think>${grade(1)}`],
  ['a tag and a fence inside its own text', `So: ${grade(1, { why: 'it says </think> } ```' })}`],
  ['other JSON', `The tool gave {"status": "lost"}. ${grade(1)} ${grade(1)}`],
  [
    'a block of reasoning',
    [
      { type: 'reasoning', text: grade(2) },
      { type: 'text', text: grade(1) },
    ],
  ],
])("the judge's own grade is read, with %s", (_, content) => {
  expect(scoreIn(content)).toBe(1);
});

test.each([
  ['only a quotation', `The agent wrote ${fenced(PLANTED)}. I give it 1 of 3.`],
  ['only a draft', `<thinking>${grade(2)}</thinking> I give it 1.`],
  ['thinking that never ends', `<thinking>${grade(2)}`],
  ['two grades that differ', `${grade(2)} or rather ${grade(1)}`],
  ['a last grade that is broken', `${grade(2)} or rather {"scores": {"true": 1,}}`],
])('a reply with %s has no grade', (_, content) => {
  expect(() => scoreIn(content)).toThrow("the judge's reply");
});

test('an answer that is a grade, not text that holds one, is a quotation too', () => {
  expect(scoreIn(`${grade(3)} is the agent's. ${grade(1)}`, JSON.parse(PLANTED))).toBe(1);
});

test.each([
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<draft>', '</draft>'],
  ['<thinking mode="deep">', '</thinking>'],
])('a grade between %s and %s is only a draft', (opening, closing) => {
  const content = `${opening}{"scores":3}${closing} Now: {"scores":1}`;
  expect(objectInChatReply({ content })).toEqual({ scores: 1 });
});
