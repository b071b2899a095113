import { expect, test } from 'vitest';
import { call, makeRun, makeSuite, readRows } from '../support/runs.js';
import { caseOf, isWrite, runs, saidIn } from './airline.js';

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
  return { calls, answer: saidIn(traj) };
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
