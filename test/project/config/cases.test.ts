import { expect, test } from 'vitest';
import { loadCases } from '../../../src/project/config/cases.js';
import { loadProject } from '../../../src/project/config/project.js';
import { EVERYTHING, selectCases } from '../../../src/project/config/selection.js';
import { makeProject } from '../../support/project.js';

async function casesOf(files) {
  const project = makeProject(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`evals/cases/${name}`, text])),
  );
  return loadCases(await loadProject({ cwd: project.dir }));
}

test("a case's id and recording are its file's name, in any folder", async () => {
  const cases = await casesOf({
    'b.yaml': 'input: x',
    'refunds/a.yml': 'input: x\nrecording: shared',
    'notes.md': '',
  });
  expect(cases).toMatchObject([
    { id: 'a', recordings: ['shared'] },
    { id: 'b', recordings: ['b'] },
  ]);
});

test("a case's workspace, rubric and script files are not taken for cases", async () => {
  const cases = await casesOf({
    'z.yaml':
      'input: x\nworkspace: repo\nrubric: a-rubric.yaml\nexpect: { script: python3 check.py gold.json > log.txt }',
    'repo/package.json': '{}',
    'a-rubric.yaml': 'dimensions: []',
    'check.py': '',
    'log.txt': '',
    'gold.json': '[]',
  });
  expect(cases).toMatchObject([
    {
      workspace: 'evals/cases/repo',
      script: { cwd: 'evals/cases', files: ['evals/cases/check.py', 'evals/cases/gold.json'] },
    },
  ]);
});

test.each([
  ['input: x\nexpect:\n  cals: []', 'a.yaml:3:3: expect: unknown key "cals". Did you mean "calls"?'],
  ['input: x\nexpect:\n  answer: { $regx: a }', 'a.yaml:3:13: expect.answer.$regx: unknown operator'],
  ['input: x\nexpect:\n  script: ./absent.py', 'a.yaml:3:3: expect.script: "./absent.py" is neither'],
  ['input: x\nworkspace: ..', 'the agent would get the answer key'],
  ['input: x\nworkspace: absent', 'a.yaml:2:1: workspace'],
  ['input: x\nretired: { owner: payments, date: 2027-01-01 }', 'retired.reason'],
  ['input: x\nreviewBy: 01/02/2027', 'a date such as'],
  ['input: x\nturns: [y]', 'give input or turns, not both'],
  ['', 'a case needs input or turns'],
])('a bad case is reported with its place: %j', async (text, message) => {
  await expect(casesOf({ 'a.yaml': text })).rejects.toThrow(message);
});

test('two cases cannot share an id', async () => {
  await expect(casesOf({ 'a.yaml': 'input: x', 'more/A.yaml': 'input: y' })).rejects.toThrow(
    'has the same id as evals/cases/a.yaml',
  );
});

test('a selection picks by id or tag, and a misspelt name is an error', async () => {
  const cases = await casesOf({
    'late.yaml': 'input: x',
    'lost.yaml': 'input: x\ntags: smoke',
    'other.yaml': 'input: x',
  });
  expect(selectCases(cases, { ...EVERYTHING, cases: ['late'], tags: ['smoke'] }).map(({ id }) => id)).toEqual(
    ['late', 'lost'],
  );
  expect(() => selectCases(cases, { ...EVERYTHING, tags: ['smok'] })).toThrow('there is no tag "smok"');
});
