import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import escapeStringRegexp from 'escape-string-regexp';
import { CORPUS } from '../support/corpus.js';

// Runs and rewards from sierra-research/tau-bench (MIT): GPT-4o on the even-numbered airline tasks.
export const AIRLINE = join(CORPUS, 'tau-airline');
export const runs = JSON.parse(readFileSync(join(AIRLINE, 'runs.json'), 'utf8'));
export const isWrite = (tool) => /^(book_|cancel_|update_|send_)/.test(tool);

/** The task's writes and no others, and each of its required phrases said to the user. */
export function caseOf({ instruction, actions, outputs }) {
  const calls = actions
    .filter(({ name }) => isWrite(name))
    .map(({ name, kwargs }) => ({ tool: name, args: kwargs, succeeded: true }));
  const phrases = outputs.map((phrase) => `(?=.*${escapeStringRegexp(phrase)})`).join('');
  return {
    input: instruction,
    expect: { calls, otherCalls: 'reads', answer: { $regex: `^${phrases}`, $options: 'is' } },
  };
}

export function saidIn(traj) {
  const said = traj.filter((message) => message.role === 'assistant' && !message.tool_calls?.length);
  return said.map(({ content }) => content.replaceAll(',', '')).join('\n');
}
