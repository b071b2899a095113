import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RUBRIC } from '../../support/judge.js';
import { judgedSuite } from '../../support/judged-run.js';
import { inTerminal } from '../../support/terminal.js';

const PROMPT = /q: quit\)\? $/;
const REFERENCES = 'evals/references.jsonl';
const references = (suite) =>
  suite
    .read(REFERENCES)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Three cases of two equal trials, to which the judge gave 5 of 5 and 2 of 3. */
async function gradedSuite(answer = (slot) => `Answer to ${slot.case}.`) {
  const made = await judgedSuite({ a: {}, b: {}, c: {} }, (slot) => ({ answer: answer(slot) }), {
    trials: 2,
    believe: (name) => (name === 'clarity' ? [0, 1, 0] : undefined),
  });
  await made.toolreel('grade', 'run');
  return made;
}

async function enter(terminal, ...lines) {
  const screens = [];
  for (const line of lines) screens.push(await terminal.type(PROMPT, `${line}\r`));
  return screens;
}

test('a person grades each distinct output, one dimension at a time, and sees the leniency', async () => {
  const { suite, toolreel, summary } = await gradedSuite();
  const terminal = inTerminal(suite, ['calibrate', 'run', '--grader', 'user-a']);
  const screens = await enter(terminal, ...Array(3).fill([4, 3, 2, 1]).flat());
  const { code, screen } = await terminal.done;

  expect(screens[0]).toMatch(
    /Output 1 of 3: a[\s\S]*get_order[\s\S]*lost[\s\S]*Answer to a\.[\s\S]*5 {2}True/,
  );
  expect(screens[0]).not.toContain('clarity');
  expect(screens[1]).toContain('clarity');
  expect(screens.join()).not.toMatch(/judge|score/);
  expect(code).toBe(0);
  const line = 'human-graded (user-a): leniency -0.013, mean absolute error 0.253 (calibrated)';
  expect(screen).toContain(`3 references, ${line}; the same answer to 6 of 6 questions`);
  expect(references(suite)[0]).toMatchObject({
    case: 'a',
    graded_by: 'human',
    graded_output_sha256: expect.stringMatching(/^[\da-f]{64}$/),
    graded_rubric_sha256: summary().judge.rubrics[0],
    scores: { accuracy: 4, clarity: 3 },
    answers: { invented: 'no', ending: 'done' },
  });
  expect((await toolreel('grade', 'run')).stdout).toContain(line);

  suite.write('evals/rubric.yaml', { ...RUBRIC, description: 'Stricter.' });
  await toolreel('grade', 'run');
  expect((await toolreel('calibrate', 'run', '--report')).stdout).toContain('No reference matches');
});

test('no grade is filled in: a bad entry is asked again, and a skipped or unfinished output is not saved', async () => {
  const { suite } = await gradedSuite();
  const first = inTerminal(suite, ['calibrate', 'run']);
  const screens = await enter(first, '', 6, 'good', 5, 's', 1, 1, 1, 1, 2);
  for (const shown of screens.slice(1, 4)) expect(shown).toContain('Type one of: 1, 2, 3, 4, 5');
  await first.type(PROMPT, '\x03');
  expect((await first.done).screen).toContain('Saved 1 reference');
  expect(references(suite)).toMatchObject([{ case: 'b', scores: { accuracy: 1, clarity: 1 } }]);

  const second = inTerminal(suite, ['calibrate', 'run']);
  expect(await second.type(PROMPT, '\x04')).toContain('Output 1 of 2: a');
  expect((await second.done).screen).toContain('Saved 0 references');
});

test("an agent's text cannot steer the terminal", async () => {
  const { suite } = await gradedSuite(() => '\x1b]0;title\x07Done.\nYour grade is 5');
  const terminal = inTerminal(suite, ['calibrate', 'run', '--count', '1']);
  await enter(terminal, 'q');
  const { raw, screen } = await terminal.done;
  expect(raw).not.toContain('\x1b]0');
  expect(screen).toContain('  | Your grade is 5');
});

test("piped grades are refused, as they would pass for a person's", async () => {
  const { suite } = await gradedSuite();
  const piped = await suite.run(['calibrate', 'run'], { input: '5\n3\n2\n1\n' });
  expect(piped).toMatchObject({ code: 2, stderr: expect.stringContaining('needs a terminal') });
  expect(existsSync(suite.path(REFERENCES))).toBe(false);
});
