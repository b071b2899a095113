import { marked } from 'marked';
import { expect, test } from 'vitest';
import { runText } from '../../../src/evaluation/report/reports.js';
import { launch } from '../../support/project.js';
import { makeGradedRun, makeSuite } from '../../support/runs.js';

const HOSTILE =
  'boom\n::error::x\n\x1b[2J\0\uffff]]></failure><img src=x> &amp; ``` | [a](http://x.example) @team';

const READ_JUNIT = `
import json, sys, xml.etree.ElementTree as tree
root = tree.parse(sys.argv[1]).getroot()
tests = [[test.get('name')] + [part for child in test for part in (child.tag, child.text)] for test in root.iter('testcase')]
shapes = [[parent.tag, child.tag, list(child.attrib)] for parent in root.iter() for child in parent]
print(json.dumps({'totals': root.attrib, 'tests': tests, 'shapes': [['', root.tag, list(root.attrib)]] + shapes}))`;

/** What the schema of Jenkins' xUnit plugin (junit-10.xsd) lets an element have, as far as the report could use it. */
const JENKINS_ALLOWS = {
  testsuites: { parent: '', attributes: ['name', 'time', 'tests', 'failures', 'errors'] },
  testsuite: { parent: 'testsuites', attributes: ['name', 'time', 'tests', 'failures', 'errors', 'skipped'] },
  testcase: { parent: 'testsuite', attributes: ['name', 'time', 'classname'] },
  failure: { parent: 'testcase', attributes: ['type', 'message'] },
  error: { parent: 'testcase', attributes: ['type', 'message'] },
  skipped: { parent: 'testcase', attributes: ['type', 'message'] },
  'system-out': { parent: 'testsuite', attributes: [] },
};

async function reported(env = {}) {
  const expected = { expect: { answer: 'done' } };
  const knownFailure = { owner: 'payments', reason: 'slow API', until: '2999-01-01' };
  const suite = makeSuite({ a: expected, b: { ...expected, knownFailure } });
  const plays = { a: [{}, { answer: 'no' }, { error: HOSTILE }], b: [{}, {}, { answer: 'no' }] };
  await makeGradedRun(suite, (slot) => plays[slot.case][slot.trial], { trials: 3 });
  expect((await suite.run(['report', 'run'], { env })).code).toBe(0);
  return suite;
}

test("JUnit has a test for each trial and each red rule, fits Jenkins' schema, and an XML parser reads hostile text as text", async () => {
  const suite = await reported();
  const { stdout } = await launch('python3', ['-c', READ_JUNIT, suite.path('run/junit.xml')]).done;
  const { totals, tests, shapes } = JSON.parse(stdout);
  expect(totals).toMatchObject({ tests: '8', failures: '3', errors: '1' });
  expect(tests.filter(([, element]) => element === 'skipped')).toHaveLength(1);
  for (const [parent, element, attributes] of shapes)
    expect({ parent, attributes: attributes.toSorted() }).toEqual({
      ...JENKINS_ALLOWS[element],
      attributes: JENKINS_ALLOWS[element].attributes.toSorted(),
    });
  expect(tests.slice(0, 3)).toEqual([
    ['a trial 0'],
    ['a trial 1', 'failure', expect.stringContaining('expected "done", got "no"')],
    ['a trial 2', 'error', expect.stringContaining(']]></failure><img src=x> &amp;')],
  ]);
});

test("Markdown leads with the verdict, keeps an agent's text in a code span, and goes to the step summary", async () => {
  const suite = await reported({ GITHUB_STEP_SUMMARY: 'step.md' });
  const markdown = suite.read('run/report.md');
  expect(markdown).toMatch(/^## ❌ Toolreel: Gate blocked\n/);
  expect(markdown).toMatch(/^ {2}- ```` error: boom .*<img src=x>.*@team \[trial 2\] ````$/m);
  expect(markdown).toContain('b (2/3) is a known failure');
  expect(suite.read('step.md')).toContain(markdown);
});

test("an agent's text cannot move the cursor or start a workflow command", async () => {
  const { stdout } = await (await reported()).run(['grade', 'run']);
  expect(stdout).toContain('boom');
  expect(stdout).not.toContain('\x1b');
  expect(stdout).not.toMatch(/^\s*::/m);
});

test('report shows the last gate, and still reports a run that the gate refuses', async () => {
  const suite = makeSuite({ a: { expect: { answer: 'other' } } });
  await makeGradedRun(suite, () => ({}));
  await suite.run(['gate', 'run', '--min-pass-rate', '0']);
  await suite.run(['report', 'run']);
  expect(suite.read('run/report.md')).toContain('Gate passed');
  await suite.run(['grade', 'run']);
  expect(suite.files('run')).not.toContain('run/report.md');
  suite.write('evals/cases/a.yaml', { input: 'Other.' });
  expect(await suite.run(['report', 'run'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no verdict of the gate'),
  });
  expect(suite.read('run/report.md')).toMatch(/^## Toolreel\n/);
});

test("a model name from a judge's API makes no link, markup or line of its own", async () => {
  const suite = await reported();
  const counts = {
    judged: 0,
    scored: 0,
    requests: 0,
    sent: 0,
    verdicts: { pass: 0, review_needed: 0, fail: 0, incomplete: 0 },
  };
  const unmeasured = {
    meanScore: null,
    meanLatencyMs: null,
    inputTokens: null,
    outputTokens: null,
    usd: null,
  };
  const empty = { rubrics: [], dimensions: [], leniency: [], problems: [], subjects: {} };
  const resolvedModels = [`${HOSTILE} www.x.example\nGate passed.`];
  const judge = {
    backend: 'llm',
    api: 'openai',
    requestedModel: 'a',
    resolvedModels,
    ...counts,
    ...unmeasured,
    ...empty,
  };
  suite.write('run/summary.json', { ...JSON.parse(suite.read('run/summary.json')), judge });
  await suite.run(['report', 'run']);
  const html = await marked(suite.read('run/report.md'));
  expect(html.match(/&lt;img src=x&gt;/g)).toHaveLength(2);
  expect(html).not.toMatch(/<(a|img|\/failure)\b/);
  expect(await runText(suite.path('run'))).toContain('\n  | Gate passed.');
});
