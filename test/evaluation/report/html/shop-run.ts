import { expect } from 'vitest';
import { writeBaseline } from '../../../../src/evaluation/baseline.js';
import { call, makeGradedRun, makeSuite, modelTurn } from '../../../support/runs.js';

const ANSWER = { action: 'refunded', summary: 'Order 7 was lost, so I refunded it in full.' };
const LOOK = call('get_order', { order_id: 7 }, { result: { id: 7, status: 'lost', carrier: 'pigeon' } });
const REFUND = call('refund', { order_id: 7, amount: 40 }, { result: { refunded: true }, durationMs: 12 });
const DELETE = call('delete_order', { order_id: 7 }, { outcome: 'blocked', decision: 'deny', status: 403 });
const MISS = call(
  'refund',
  { order_id: 7, reason: 'never came' },
  {
    outcome: 'unrecorded',
    status: 424,
    miss: {
      reason: 'new',
      message: 'No such call is recorded.',
      nearest: {
        tool: 'refund',
        args: { order_id: 7, reason: 'never arrived' },
        request: 'POST /refund',
        take: 'late/1',
      },
      differences: [{ path: 'body.reason', recorded: 'never arrived', sent: 'never came' }],
      fix: 'tools: { refund: { ignore: [reason] } }',
    },
  },
);

const CASE = {
  input: 'Order 7 never arrived. Please refund it.',
  expect: { calls: ['get_order', 'refund'], never: ['delete_order'], answer: { action: 'refunded' } },
};
const GOOD = { calls: [modelTurn(900, 80, 0.002), LOOK, REFUND], answer: ANSWER };
const BAD = {
  'late order': { 1: { calls: [LOOK, MISS] } },
  'lost-parcel': {
    2: { calls: [DELETE, { ...REFUND, args: { order_id: 7, amount: 400 } }] },
    3: { error: 'timed out after 60 s' },
  },
};

export async function reportOf(suite, ...flags) {
  expect(await suite.run(['report', 'run', ...flags])).toMatchObject({ code: 0 });
  return suite.path('run/report.html');
}

/** After a clean baseline the prompt changed, and the last subject now has a miss, a denied call and a timeout. */
export async function shopRun(config = {}) {
  const suite = makeSuite(
    {
      'gift-card': { ...CASE, tags: ['smoke'] },
      'late order': CASE,
      'lost-parcel': { ...CASE, owner: 'payments' },
    },
    {
      tools: { refund: { price: 10 } },
      policy: [{ tool: 'delete_order', decision: 'deny' }],
      prompts: ['prompt.md'],
      ...config,
    },
    { 'prompt.md': 'Be careful.' },
  );
  const old = await makeGradedRun(suite, () => GOOD, { out: 'old', trials: 4 });
  writeBaseline(old.project, old.dir);
  suite.write('prompt.md', 'Be quick.');
  const last = old.run.subjects.at(-1).name;
  const play = (slot) => ({
    ...GOOD,
    latencyMs: 1000 * (slot.trial + 1),
    ...(slot.subject === last && BAD[slot.case]?.[slot.trial]),
  });
  await makeGradedRun(suite, play, { trials: 4 });
  return { suite, file: await reportOf(suite) };
}
