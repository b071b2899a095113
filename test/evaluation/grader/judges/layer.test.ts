import { cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { grading, openaiStandIn } from '../../../support/chat-stand-in.js';
import { JEV_KEY } from '../../../support/jev-stand-in.js';
import { JUDGE_ENV, RUBRIC } from '../../../support/judge.js';
import { CALLS, judgedSuite } from '../../../support/judged-run.js';
import { makeProject } from '../../../support/project.js';
import { call, modelTurn, readRows } from '../../../support/runs.js';

const verdicts = (suite) => Object.fromEntries(readRows(suite).map((row) => [row.case, row.verdict]));
const sayCase = (slot) => ({ answer: slot.case });

test('a judge lowers a verdict, and is not paid for a trial that has already failed', async () => {
  const beliefs = { poor: [1, 0, 0, 0, 0], unsure: [0.3, 0, 0, 0, 0.7] };
  const odd = {
    crashed: { error: 'exit code 1' },
    missed: { calls: [call('get_order', {}, { outcome: 'unrecorded', status: 424 })] },
    huge: { answer: 'x'.repeat(70_000) },
  };
  const { service, suite, toolreel, summary } = await judgedSuite(
    {
      good: {},
      poor: {},
      unsure: {},
      huge: {},
      wrong: { expect: { answer: 'right' } },
      crashed: {},
      missed: {},
    },
    (slot) => ({ ...sayCase(slot), ...odd[slot.case] }),
    { believe: (name, state) => (name === 'accuracy' ? beliefs[state.agent_output] : undefined) },
  );
  const { stdout } = await toolreel('grade', 'run');
  expect(verdicts(suite)).toEqual({
    good: 'pass',
    poor: 'fail',
    unsure: 'review_needed',
    huge: 'incomplete',
    wrong: 'fail',
    crashed: 'error',
    missed: 'unrecorded',
  });
  expect(service.requests.map(({ body }) => body.state.agent_output).sort()).toEqual([
    'good',
    'poor',
    'unsure',
  ]);
  expect(stdout).toContain('the judge scored 0.52, below 0.7 (accuracy 1/5, clarity 3/3)');
  expect(stdout).toContain('judge.evidence.tools');
  expect(stdout).toContain('judge (jev, jev-1.13.0) scored 3 of 4 trials');

  const { judge, perRun } = summary();
  expect(judge).toMatchObject({ judged: 4, scored: 3, requests: 3, sent: 3, outputTokens: 183 });
  expect(judge.meanScore).toBeCloseTo((1 + 0.52 + 0.856) / 3, 9);
  expect([perRun.usd, perRun.tokens, perRun.seconds.mean]).toEqual([
    undefined,
    undefined,
    expect.closeTo(0.1),
  ]);
  for (const id of ['unsure', 'huge']) expect((await toolreel('gate', 'run', '--case', id)).code).toBe(1);
});

test('with when: always, full marks do not save a failed check', async () => {
  const cases = { wrong: { expect: { answer: 'right' } } };
  const { suite, toolreel } = await judgedSuite(cases, sayCase, { judge: { when: 'always' } });
  await toolreel('grade', 'run');
  expect(readRows(suite)).toMatchObject([{ verdict: 'fail', judge: { verdict: 'pass', score: 1 } }]);
});

test('the judge sees the task, the answer and the calls that happened, and no secret or answer key', async () => {
  const one = {
    input: 'I am CUST-12345. Refund order 7.',
    context: {
      policy: 'Lost orders are refunded.\nsk-proj-s3cret0123456789abcdefgh',
      api_key: 'c0ntext-s3cret-77aa',
    },
    expected_output: 'A refund.',
    expect: { answer: { $regex: 'Done' } },
  };
  const blocked = call('delete_order', {}, { outcome: 'blocked', status: 403, result: 'denied' });
  const { service, suite, toolreel } = await judgedSuite(
    { one },
    () => ({
      answer: `Done, with ${JEV_KEY} and c0ntext-s3cret-77aa.`,
      calls: [modelTurn(9, 9), ...CALLS, blocked],
    }),
    { config: { redact: { patterns: 'CUST-\\d+' } } },
  );
  await toolreel('grade', 'run');
  const [{ body, text }] = service.requests;
  expect(body.state).toEqual({
    input: expect.stringMatching(/^I am \S+ Refund order 7\.$/),
    context: { policy: expect.stringContaining('Lost orders'), api_key: expect.any(String) },
    expected_output: 'A refund.',
    agent_output: expect.stringMatching(/^Done, with/),
    evidence: [
      { tool: 'get_order', args: { order_id: 7 }, status: 200, result: { status: 'lost' } },
      { tool: 'delete_order', args: {}, status: 403, not_carried_out: 'blocked', result: 'denied' },
    ],
  });
  const saved = suite.files('run/judge').map(suite.read).join();
  for (const secret of [JEV_KEY, 'CUST-12345', 's3cret']) expect(text + saved).not.toContain(secret);
});

test('without a credential grading stops and says why; --no-judge needs none', async () => {
  const { service, suite, summary } = await judgedSuite({ one: {} }, sayCase);
  const refused = await suite.run(['grade', 'run']);
  expect(refused).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/TYPESAFE_API_KEY is not set\n.*--no-judge/),
  });
  expect((await suite.run(['grade', 'run', '--no-judge'])).code).toBe(0);
  expect(readRows(suite)).toMatchObject([{ verdict: 'pass', judge: null }]);
  expect([summary().judge, service.requests]).toEqual([null, []]);
});

test("a case's own rubric replaces the config's, and the gate names a changed rubric", async () => {
  const own = { questions: [{ name: 'polite', ask: 'Is it polite?', want: 'yes' }] };
  const files = { 'evals/polite.yaml': own };
  const { suite, toolreel, summary } = await judgedSuite(
    { a: {}, b: { rubric: 'evals/polite.yaml' } },
    sayCase,
    { files },
  );
  await toolreel('grade', 'run');
  expect(verdicts(suite)).toEqual({ a: 'pass', b: 'fail' });
  expect(summary().judge.rubrics).toHaveLength(2);

  suite.write('before.json', summary());
  suite.write('evals/polite.yaml', { questions: [{ ...own.questions[0], want: 'no' }] });
  await toolreel('grade', 'run');
  expect(summary().judge.sent).toBe(0);
  expect((await toolreel('gate', 'run', '--baseline', 'before.json')).stdout).toContain('rubric: b');
});

test('a run folder is regraded on another machine, with no project, credential or request', async () => {
  const { service, suite, toolreel } = await judgedSuite({ one: { input: 'I am CUST-12345.' } }, sayCase, {
    config: { redact: { patterns: 'CUST-\\d+' } },
  });
  await toolreel('grade', 'run');
  const elsewhere = makeProject();
  cpSync(suite.path('run'), elsewhere.path('run'), { recursive: true });
  rmSync(elsewhere.path('run/results.jsonl'));
  expect((await elsewhere.run(['grade', 'run'])).code).toBe(0);
  expect(readRows(elsewhere)).toMatchObject([{ verdict: 'pass', judge: { score: 1, reused: true } }]);
  expect(service.requests).toHaveLength(1);
});

test.each([
  [{ ...RUBRIC, pass_threshold: 3.5 }, /rubric\.yaml:\d+:\d+: pass_threshold/],
  [
    { pass_threshold: 1, dimensions: { name: 'a', weight: 1, scale: 11, levels: { 1: 'a', 11: 'b' } } },
    /at most 10/,
  ],
])('a rubric that cannot be used is refused before any request', async (rubric, message) => {
  const { service, toolreel } = await judgedSuite({ one: {} }, sayCase, {
    files: { 'evals/rubric.yaml': rubric },
  });
  expect(await toolreel('grade', 'run')).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(service.requests).toEqual([]);
});

test("the flags pick another judge, which uses the project's prompt", async () => {
  const chat = await openaiStandIn();
  const { service, suite } = await judgedSuite({ one: {} }, sayCase, {
    judge: { prompt: 'evals/prompt.md' },
    files: { 'evals/prompt.md': 'You are our grader.\n{{rubric}}\nExample: a lie gets 1.' },
  });
  const env = { ...JUDGE_ENV, OPENAI_BASE_URL: `${chat.url}/v1` };
  await suite.run(['grade', 'run', '--judge-backend', 'llm', '--judge-model', 'gpt-4.1-mini'], { env });
  expect(readRows(suite)).toMatchObject([{ verdict: 'pass', judge: { backend: 'llm' } }]);
  expect(chat.requests[0].body.messages[0].content).toMatch(
    /^You are our grader\.\n# Rubric[\s\S]*a lie gets 1/,
  );
  expect(service.requests).toEqual([]);
});

test('two judges are compared on the same evidence, and the verdicts of the run stay', async () => {
  const chat = await openaiStandIn(
    grading((name, record) => (name === 'accuracy' && record.agent_output === 'b' ? 2 : undefined)),
  );
  const { service, suite, toolreel, summary } = await judgedSuite({ a: {}, b: {}, c: {} }, sayCase, {
    trials: 2,
  });
  await toolreel('grade', 'run');
  const results = suite.read('run/results.jsonl');
  const second = ['--judge-backend', 'llm', '--judge-model', 'gpt-4.1-mini', '--judge-url', chat.url];
  const { code, stdout } = await toolreel('compare-judges', 'run', ...second, '--save-references');

  expect(code).toBe(0);
  expect(stdout).toContain('score: -0.120 on average, 0.120 apart');
  expect(stdout).toContain('The verdicts differ on 2 of the 6 trials');
  expect(stdout).toContain('agent / b, trial 0: pass (1.000), then fail (0.640)');
  expect(stdout).toMatch(
    /3 requests \(0 sent now\), \d+ ms each, [\d.]+ USD[\s\S]*3 requests \(3 sent now\)/,
  );
  expect(suite.read('run/results.jsonl')).toBe(results);
  const [stored] = suite.files('run/judge/comparisons').map((file) => JSON.parse(suite.read(file)));
  expect(stored).toMatchObject({
    format: 1,
    paired: 6,
    dimensions: [{ meanDifference: -1 }, { meanDifference: 0 }],
  });
  const records = chat.requests.map(({ body }) => JSON.parse(body.messages[1].content.split('\n')[1]));
  expect(records).toEqual(expect.arrayContaining(service.requests.map(({ body }) => body.state)));

  await toolreel('compare-judges', 'run', ...second, '--save-references');
  expect([service.requests.length, chat.requests.length]).toEqual([3, 3]);
  expect(suite.read('evals/references.jsonl').trim().split('\n')).toHaveLength(3);
  expect(summary().judge.leniency).toMatchObject([{ directional: true, leniency: expect.closeTo(0.12) }]);
  await toolreel('report', 'run');
  expect(suite.read('run/report.md')).toContain('directional only: leniency +0.120');
  expect(await toolreel('compare-judges', 'run')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('both judges'),
  });
});
