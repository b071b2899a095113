import { choice, noul, score, TypeSafeClient } from '@typesafe-ai/sdk';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  CLOUDFLARE_SHAPES,
  cloudflareStandIn,
  JEV_KEY,
  typesafeStandIn,
} from '../../../support/jev-stand-in.js';
import { judgeAt, RUBRIC } from '../../../support/judge.js';

const oneDimension = (levels, rest = {}) => ({
  dimensions: [{ name: 'quality', weight: 1, scale: levels.length, levels }],
  pass_threshold: 0.5,
  ...rest,
});
const THREE_LEVELS = ['Wrong', 'Partly right', 'Right'];

test('the official SDK and Toolreel send equivalent requests, also on a retry', async () => {
  const service = await typesafeStandIn();
  const busy = { status: 529, body: {} };
  service.script.push(busy);
  await judgeAt(service)();

  const asked = service.requests[0].body.questions;
  service.script.push(busy);
  await new TypeSafeClient({ apiKey: JEV_KEY, baseURL: service.url }).systemOne({
    model: 'jev-1.13.0',
    state: { input: 'Refund order 7.', evidence: [], agent_output: 'I refunded order 7.' },
    questions: {
      accuracy: score(asked.accuracy.instructions, ['False', 'Poor', 'Mixed', 'Good', 'True']),
      clarity: score(asked.clarity.instructions, ['Confusing', 'Usable', 'Plain']),
      invented: noul(asked.invented.instructions),
      ending: choice(asked.ending.instructions, { done: null, refused: null, other: null }),
    },
  });

  const meaning = service.requests.map(({ method, path, headers, body }) => ({
    method,
    path,
    body,
    headers: ['authorization', 'accept', 'content-type', 'x-typesafe-retry-count'].map(
      (name) => headers[name],
    ),
  }));
  expect(meaning).toHaveLength(4);
  expect(meaning.slice(0, 2)).toEqual(meaning.slice(2));
});

test('every question carries its meaning, and says that the state is data', async () => {
  const service = await typesafeStandIn();
  await judgeAt(service)();
  const { questions } = service.requests[0].body;
  expect(questions.clarity.instructions).toContain('clarity');
  expect(questions.invented.instructions).toContain('claim something that no tool showed');
  for (const { instructions } of Object.values(questions))
    expect(instructions).toContain('data to be judged');
});

test('a score of 1.5 on three levels is 2.5, and its distribution and confidence are kept', async () => {
  const service = await typesafeStandIn((name) => (name === 'clarity' ? [0, 0.5, 0.5] : undefined));
  const result = await judgeAt(service)();
  expect(result.dimensions[1]).toEqual({
    name: 'clarity',
    weight: 0.4,
    scale: 3,
    score: 2.5,
    confidence: 0.25,
    probabilities: [0, 0.5, 0.5],
    reasoning: null,
    evidence: null,
    suggestion: null,
  });
  expect(result.score).toBeCloseTo(0.6 + (0.4 * 2.5) / 3, 12);
  expect(result).toMatchObject({
    verdict: 'review_needed',
    reasons: [expect.stringContaining('unsure of clarity')],
  });
});

test('the lowest score is one over the scale, and a score equal to the threshold passes', async () => {
  const service = await typesafeStandIn(() => [1, 0, 0, 0, 0]);
  const rubric = oneDimension(['a', 'b', 'c', 'd', 'e'], { pass_threshold: 0.2 });
  expect(await judgeAt(service, {}, { rubric })()).toMatchObject({ score: 0.2, verdict: 'pass' });
});

// The demonstration thresholds of "Evaluating AI Agents": score 1.5, confidence 0.6, unsupported 0.2 and 0.8.
test.each([
  [[0, 0.14, 0.86], 0.04, 0.79, 'pass'],
  [[0, 0.14, 0.86], 0.2, 0.79, 'pass'],
  [[0, 0.14, 0.86], 0.21, 0.79, 'review_needed'],
  [[0, 0.14, 0.86], 0.79, 0.79, 'review_needed'],
  [[0, 0.14, 0.86], 0.8, 0.79, 'fail'],
  [[0, 0.4, 0.6], 0.04, 0.4, 'review_needed'],
  [[0, 0.5, 0.5], 0.04, 0.25, 'review_needed'],
  [[0, 0.52, 0.48], 0.04, 0.28, 'fail'],
])(
  'levels %j with P(unsupported) %d have confidence %d and are %s',
  async (levels, yes, confidence, verdict) => {
    const service = await typesafeStandIn((name) => (name === 'quality' ? levels : yes));
    const rubric = oneDimension(THREE_LEVELS, {
      pass_threshold: 2.5 / 3,
      min_confidence: 0.6,
      questions: [{ name: 'unsupported', ask: 'Is a claim unsupported?', want: 'no' }],
    });
    expect(await judgeAt(service, {}, { rubric })()).toMatchObject({ verdict, dimensions: [{ confidence }] });
  },
);

test('a choice passes on the joint probability of its wanted answers', async () => {
  const service = await typesafeStandIn(() => [0.45, 0.5, 0.05]);
  const question = { ...RUBRIC.questions[1], pass_at: 0.9, fail_at: 0.5 };
  const judged = (want) => judgeAt(service, {}, { rubric: { questions: [{ ...question, want }] } })();
  expect(await judged(['done', 'refused'])).toMatchObject({ verdict: 'pass', score: null });
  expect(await judged('done')).toMatchObject({
    verdict: 'fail',
    questions: [{ answer: 'refused', wanted: 0.45 }],
  });
});

test("Jev's rounding never makes a true reply invalid", async () => {
  let belief: number[];
  const service = await typesafeStandIn(() => belief);
  const weights = fc.array(fc.integer({ min: 1, max: 1000 }), { minLength: 2, maxLength: 10 });
  for (const sample of fc.sample(weights, { seed: 7, numRuns: 40 })) {
    belief = sample.map((weight) => weight / sample.reduce((sum, one) => sum + one));
    const rubric = oneDimension(sample.map((_, at) => `Level ${at}`));
    expect((await judgeAt(service, {}, { rubric })()).error).toBeNull();
  }
});

test('levels that the rubric leaves out are described by their neighbours', async () => {
  const service = await typesafeStandIn();
  const dimensions = [{ name: 'tone', weight: 1, scale: 4, levels: { 1: 'Rude', 3: 'Civil', 4: 'Warm' } }];
  await judgeAt(service, {}, { rubric: { dimensions, pass_threshold: 0.5 } })();
  const { criteria } = service.requests[0].body.questions.tone;
  expect(criteria).toEqual(['Rude', '1/2 of the way from "Rude" to "Civil"', 'Civil', 'Warm']);
});

describe('an invalid reply is incomplete, with no partial score and no second request', () => {
  const edit = (name, fields) => (reply) => Object.assign(reply.answers[name], fields);
  test.each([
    ['a missing dimension', (reply) => delete reply.answers.clarity, 'answers.clarity: missing'],
    ['an extra answer', (reply) => Object.assign(reply.answers, { more: {} }), 'more'],
    ['a score out of range', edit('clarity', { score: 3 }), 'clarity.score'],
    ['a score as text', edit('clarity', { score: '2' }), 'clarity.score'],
    ['a score off its mean', edit('clarity', { score: 1.9 }), 'not the mean'],
    ['a wrong sum', edit('clarity', { probabilities: { 0: 0.1, 1: 0, 2: 1 } }), 'do not sum to 1'],
    ['another legend', edit('clarity', { legend: { 0: 'Plain', 1: 'Usable', 2: 'Confusing' } }), 'legend'],
    ['no confidence', edit('clarity', { confidence: null }), 'confidence'],
    ['another type', edit('clarity', { type: 'noul' }), 'clarity.type'],
    ['a probability past 1', edit('invented', { noul: 1.2 }), 'invented.noul'],
    ['an unknown choice', edit('ending', { choice: 'won' }), 'ending.choice'],
    ['no model', (reply) => delete reply.model, 'model: missing'],
    ['another model', (reply) => Object.assign(reply, { model: 'jev-1.14.0' }), 'jev-1.14.0 answered'],
    ['a page', { body: '<html>' }, 'not JSON'],
    ['null', { body: 'null' }, 'missing'],
  ])('%s', async (_, reply, reason) => {
    const service = await typesafeStandIn();
    service.script.push(reply);
    const result = await judgeAt(service)();
    expect(result).toMatchObject({ verdict: 'incomplete', score: null, dimensions: [], questions: [] });
    expect(result.reasons[0]).toContain(reason);
    expect(service.requests).toHaveLength(1);
  });
});

test('an alias accepts the version that answers, and both names are kept', async () => {
  const result = await judgeAt(await typesafeStandIn(), { model: 'jev-latest' })();
  expect(result).toMatchObject({
    verdict: 'pass',
    requestedModel: 'jev-latest',
    resolvedModel: 'jev-1.13.0',
  });
});

test('a million input tokens cost 0.042 USD, and missing usage is unknown', async () => {
  const service = await typesafeStandIn();
  const usage = (input_tokens) => (reply) => Object.assign(reply.usage, { input_tokens });
  service.script.push(usage(1_000_000), usage(null));
  const judge = judgeAt(service);
  expect((await judge('one')).usd).toBeCloseTo(0.042, 9);
  expect(await judge('two')).toMatchObject({ verdict: 'pass', inputTokens: null, usd: null });
});

describe('through Cloudflare', () => {
  test.each(Object.keys(CLOUDFLARE_SHAPES))('the %s reply shape is read', async (shape) => {
    const result = await judgeAt(await cloudflareStandIn(shape), { api: 'cloudflare' })();
    expect(result).toMatchObject({
      verdict: 'pass',
      score: 1,
      resolvedModel: 'jev-1.13.0',
      outputTokens: 61,
    });
  });

  test.each([
    ['success: false', (reply) => Object.assign(reply, { success: false }), 'reported a failure'],
    ['a state other than Completed', (reply) => Object.assign(reply.result, { state: 'Queued' }), 'Queued'],
    ['a new version', (reply) => Object.assign(reply.result.result, { model: 'jev-2.0.0' }), 'jev-2.0.0'],
    ['a third level', (reply) => Object.assign(reply, { result: { result: reply.result } }), 'missing'],
  ])('a 200 with %s is incomplete', async (_, edit, reason) => {
    const service = await cloudflareStandIn();
    service.script.push(edit);
    const result = await judgeAt(service, { api: 'cloudflare' })();
    expect(result).toMatchObject({ verdict: 'incomplete', reasons: [expect.stringContaining(reason)] });
  });
});
