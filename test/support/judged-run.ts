import { typesafeStandIn } from './jev-stand-in.js';
import { JUDGE_ENV, RUBRIC } from './judge.js';
import { call, makeRun, makeSuite } from './runs.js';

export const CALLS = [call('get_order', { order_id: 7 }, { result: { status: 'lost' } })];

/** A project whose judge is a Jev stand-in, with a run that is yet to be graded. */
export async function judgedSuite(cases, play, { believe, judge, config, files, trials } = {}) {
  const service = await typesafeStandIn(believe);
  const suite = makeSuite(
    cases,
    { judge: { backend: 'jev', url: service.url, rubric: 'evals/rubric.yaml', ...judge }, ...config },
    { 'evals/rubric.yaml': RUBRIC, ...files },
  );
  await makeRun(suite, (slot) => ({ calls: CALLS, ...play(slot) }), { trials });
  const toolreel = (...args) => suite.run(args, { env: JUDGE_ENV });
  const summary = () => JSON.parse(suite.read('run/summary.json'));
  return { service, suite, toolreel, summary };
}
