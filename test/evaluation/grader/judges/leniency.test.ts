import { expect, test } from 'vitest';
import { References, referenceTo } from '../../../../src/evaluation/grader/judges/references.js';
import { JudgeTally } from '../../../../src/evaluation/grader/judges/tally.js';
import { grading, openaiStandIn } from '../../../support/chat-stand-in.js';
import { judgeAt } from '../../../support/judge.js';
import { makeProject } from '../../../support/project.js';

const HUMAN = { graded_by: 'human', grader: 'user-a', scores: { accuracy: 4, clarity: 3 }, answers: {} };

/** The judge gives 5 of 5 and 2 of 3 to each output; each has one reference, and two equal trials. */
async function leniencyWith(...fields) {
  const service = await openaiStandIn(grading((name) => ({ accuracy: 5, clarity: 2 })[name]));
  const judge = judgeAt(service, { backend: 'llm', model: 'm' });
  const results = await Promise.all(fields.map((_, at) => judge(`answer ${at}`)));
  const lines = results.map(({ hashes }, at) =>
    JSON.stringify({ ...referenceTo('a', hashes), ...fields[at] }),
  );
  const project = makeProject({ 'references.jsonl': `\ufeff${lines.join('\r\n')}\r\n\r\n` });
  const tally = new JudgeTally({}, new References(project.path('references.jsonl')));
  for (const result of [...results, ...results]) tally.add({ case: 'a', subject: 'agent' }, result);
  return tally.summary().leniency;
}

test('judge 5 and 2 against 4 and 3 is leniency -0.0133 and mean absolute error 0.2533', async () => {
  const [one] = await leniencyWith(HUMAN);
  expect([one.leniency.toFixed(4), one.meanAbsoluteError.toFixed(4)]).toEqual(['-0.0133', '0.2533']);
  expect(one).toMatchObject({ label: 'human-graded (user-a)', pairs: 1, reading: 'too few references' });
});

test.each([
  [4, 3, 'calibrated'],
  [4, 2, 'slight bias'],
  [5, 3, 'slight bias'],
  [2, 2, 'significant bias'],
])('three references of %d and %d read as %s', async (accuracy, clarity, reading) => {
  const reference = { ...HUMAN, scores: { accuracy, clarity } };
  expect(await leniencyWith(reference, reference, reference)).toMatchObject([{ reading, pairs: 3 }]);
});

test("a model's references are kept apart and marked directional", async () => {
  const model = { ...HUMAN, graded_by: 'model', grader: 'big', answers: { invented: 'yes', ending: 'done' } };
  expect(await leniencyWith(HUMAN, model)).toMatchObject([
    { gradedBy: 'human', directional: false, pairs: 1 },
    { label: 'model-graded (big), directional only', directional: true, questions: { agreed: 1, asked: 2 } },
  ]);
});

test('a reference for another output, rubric, evidence or case, or a partial one, does not count', async () => {
  const stale = ['graded_output_sha256', 'graded_rubric_sha256', 'graded_evidence_sha256', 'case'];
  const references = stale.map((field) => ({ ...HUMAN, [field]: 'other' }));
  expect(await leniencyWith(...references, { ...HUMAN, scores: { accuracy: 4 } })).toEqual([]);
});

test('a reference that does not say who graded is refused with its line', async () => {
  await expect(leniencyWith(HUMAN, { ...HUMAN, graded_by: undefined })).rejects.toThrow('jsonl:2: graded_by');
});
