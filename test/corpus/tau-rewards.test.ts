import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import escapeStringRegexp from 'escape-string-regexp';
import { expect, test } from 'vitest';
import { CORPUS } from '../support/corpus.js';
import { call, makeRun, makeSuite, readRows } from '../support/runs.js';

// Runs and rewards from sierra-research/tau-bench (MIT): GPT-4o on the even-numbered airline tasks.
const runs = JSON.parse(readFileSync(join(CORPUS, 'tau-airline/runs.json'), 'utf8'));
const isWrite = (tool) => /^(book_|cancel_|update_|send_)/.test(tool);

/** The task's writes and no others, and each of its required phrases said to the user. */
function caseOf({ instruction, actions, outputs }) {
  const calls = actions
    .filter(({ name }) => isWrite(name))
    .map(({ name, kwargs }) => ({ tool: name, args: kwargs, succeeded: true }));
  const phrases = outputs.map((phrase) => `(?=.*${escapeStringRegexp(phrase)})`).join('');
  return {
    input: instruction,
    expect: { calls, otherCalls: 'reads', answer: { $regex: `^${phrases}`, $options: 'is' } },
  };
}

/** Call ids repeat in this data, so a call's result is the next message. */
function trialOf({ traj }) {
  const calls = traj.flatMap((message, at) =>
    (message.tool_calls ?? []).map(({ function: { name, arguments: args } }) => {
      const result = traj[at + 1]?.content ?? '';
      return call(name, JSON.parse(args), {
        effect: isWrite(name) ? 'write' : 'read',
        result,
        isError: result.startsWith('Error'),
      });
    }),
  );
  const said = traj.filter((message) => message.role === 'assistant' && !message.tool_calls?.length);
  return { calls, answer: said.map(({ content }) => content.replaceAll(',', '')).join('\n') };
}

test("case files made from tau-bench's tasks reproduce at least 98 of its 100 published rewards", async () => {
  const suite = makeSuite(Object.fromEntries(runs.map((run) => [run.task_id, caseOf(run.info.task)])));
  const published = (slot) =>
    runs.find((run) => String(run.task_id) === slot.case && run.trial === slot.trial);
  await makeRun(suite, (slot) => trialOf(published(slot)), { trials: 4 });
  await suite.run(['grade', 'run']);
  const rows = readRows(suite);
  const disagreeing = rows.filter((row) => (row.verdict === 'pass') !== (published(row).reward === 1));
  if (process.env.SHOW_FIGURES) console.log(disagreeing.map((row) => [row.case, row.trial, row.verdict]));
  expect(rows).toHaveLength(100);
  expect(disagreeing.length).toBeLessThanOrEqual(2);
});
