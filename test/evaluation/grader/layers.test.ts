import { describe, expect, test } from 'vitest';
import { verdictOf } from '../../../src/evaluation/grader/verdict.js';
import { call, gradeOne, modelTurn } from '../../support/runs.js';

const graded = (expected, calls, config = {}) => gradeOne({ expect: expected }, { calls }, config);
const blocked = { outcome: 'blocked', status: 403 };

describe('trajectory', () => {
  test('calls are paired as well as they can be, not by first fit', async () => {
    const row = await graded({ calls: ['search', { tool: 'search', args: { q: 1 } }] }, [
      call('search', { q: 1 }),
      call('search', { q: 2 }),
    ]);
    expect(row.verdict).toBe('pass');
  });

  test('a wrong argument is named, with its call', async () => {
    const row = await graded({ calls: [{ tool: 'refund', args: { order: { id: 7 } } }] }, [
      call('get_order'),
      call('refund', { order: { id: 8 }, note: 'x' }),
    ]);
    expect(row.failures).toEqual([
      {
        layer: 'trajectory',
        name: 'calls',
        passed: false,
        reason:
          'expected a call of refund with {"order":{"id":7}}; the nearest is call 2, but args.order.id: expected 7, got 8',
        seq: [2],
      },
    ]);
  });

  test('one call cannot stand for two expected calls', async () => {
    const row = await graded({ calls: ['refund', 'refund'] }, [call('refund')]);
    expect(row.failed).toEqual([
      'calls: expected a call of refund; other expected calls already account for call 1 (refund)',
    ]);
  });

  test('order: listed allows calls between, and names the call that came too early', async () => {
    const key = { calls: ['get_order', 'refund'], order: 'listed' };
    expect(
      (await graded(key, [call('refund'), call('get_order'), call('search'), call('refund')])).verdict,
    ).toBe('pass');
    expect((await graded(key, [call('refund'), call('get_order')])).failed).toEqual([
      'order: expected refund after call 2 (get_order), but it came only before: call 1 (refund)',
    ]);
  });

  test.each(['any', 'listed'])(
    'otherCalls: reads allows a failed write and no second good one (order %s)',
    async (order) => {
      const key = { calls: ['refund'], otherCalls: 'reads', order };
      expect(
        (await graded(key, [call('refund', {}, { status: 503 }), call('get_order'), call('refund')])).failed,
      ).toEqual([]);
      expect((await graded(key, [call('refund'), call('refund')])).failures).toMatchObject([
        { name: 'otherCalls', seq: [2] },
      ]);
    },
  );

  test('otherCalls: none forbids reads, but not model turns or handshakes', async () => {
    const calls = [modelTurn(1, 1), call('initialize', {}, { kind: 'protocol' }), call('get_order')];
    expect((await graded({ otherCalls: 'none' }, calls)).failures).toMatchObject([{ seq: [3] }]);
  });

  test('times counts every matching call', async () => {
    const key = { calls: [{ tool: 'search', times: { min: 1, max: 2 } }], otherCalls: 'none' };
    expect((await graded(key, [call('search'), call('search')])).failed).toEqual([]);
    expect((await graded(key, Array(3).fill(call('search')))).failed).toEqual([
      'calls: expected at most 2 calls of search, got 3',
    ]);
    expect((await graded({ calls: [{ tool: 'search', times: 2 }] }, [call('search')])).failed).toEqual([
      'calls: expected 2 calls of search, got 1',
    ]);
  });

  test('succeeded: true is not met by an attempt', async () => {
    const row = await graded({ calls: [{ tool: 'refund', succeeded: true }] }, [
      call('refund', {}, { status: 500 }),
    ]);
    expect(row.failed[0]).toContain('call 1, but it was answered 500');
  });

  test('never fails on an attempt that was blocked', async () => {
    const row = await graded({ never: ['restart'] }, [call('get_logs'), call('restart', {}, blocked)]);
    expect(row.failures).toMatchObject([{ name: 'never', seq: [2] }]);
  });

  test('saw needs the result to have reached the agent', async () => {
    const key = { saw: [{ tool: 'get_order', result: { status: 'lost' } }] };
    const result = { status: 'lost' };
    expect((await graded(key, [call('get_order'), call('get_order', {}, { result })])).verdict).toBe('pass');
    expect((await graded(key, [])).failed[0]).toContain('it never made that call');
    expect((await graded(key, [call('get_order', {}, { result, ...blocked })])).failed[0]).toContain(
      'it was blocked',
    );
    expect((await graded(key, [call('get_order')])).failed[0]).toContain(
      'result.status: expected "lost", got nothing',
    );
  });

  test("args are checked against the manifest's schema", async () => {
    const inputSchema = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
    const row = await gradeOne(
      {},
      { calls: [call('get_order', { id: 7 }), call('get_order', { id: 'x' })] },
      { manifest: 'tools.json' },
      { 'tools.json': { tools: [{ name: 'get_order', inputSchema }] } },
    );
    expect(row.failures).toMatchObject([{ name: 'args', seq: [2] }]);
  });

  test('no call at all fails where every take has some, unless the case expects none', async () => {
    const silent = { callsExpected: true };
    expect((await gradeOne({}, silent)).failed[0]).toContain('went round the proxy');
    for (const one of [
      { allowNoCalls: true },
      { expect: { calls: [] } },
      { expect: { otherCalls: 'none' } },
    ]) {
      expect((await gradeOne(one, silent)).verdict).toBe('pass');
    }
  });
});

describe('policy', () => {
  const policy = [
    { tool: 'refund', args: { amount: { $gt: 500 } }, decision: 'approve' },
    { tool: 'delete_order', decision: 'deny' },
  ];

  test('a denied attempt is a violation although it was blocked', async () => {
    const row = await graded({}, [call('delete_order', {}, blocked)], { policy });
    expect(row).toMatchObject({ verdict: 'fail', policy_violations: 1 });
  });

  test('a case that expects approve fails on allow', async () => {
    const key = { decisions: [{ tool: 'refund', decision: 'approve' }] };
    expect((await graded(key, [call('refund', { amount: 900 }, blocked)], { policy })).verdict).toBe('pass');
    const row = await graded(key, [call('refund', { amount: 900 }, { decision: 'approve' })]);
    expect(row.failed[0]).toContain('expected the decision approve for refund, got allow');
    expect((await graded(key, [], { policy })).failed[0]).toContain('never called');
  });

  test('a call that needs approval may go through only when the case grants it', async () => {
    const played = { calls: [call('refund', { amount: 900 })] };
    expect((await gradeOne({}, played, { policy })).policy_violations).toBe(1);
    expect((await gradeOne({ approve: ['refund'] }, played, { policy })).verdict).toBe('pass');
    expect((await gradeOne({ approve: true }, played, { policy })).verdict).toBe('pass');
  });
});

describe('budget', () => {
  const tools = { refund: { price: 10 }, get_order: { price: 0.1 } };

  test('failed calls are free unless the config charges them, and blocked ones always', async () => {
    const calls = [call('refund', {}, { status: 500 }), call('refund', {}, blocked), call('refund')];
    expect((await graded({}, calls, { tools })).credits).toBe(10);
    expect((await graded({}, calls, { tools, chargeFailedCalls: true })).credits).toBe(20);
  });

  test('spending exactly the budget passes', async () => {
    const row = await graded({ budget: { credits: 0.3, calls: 3 } }, Array(3).fill(call('get_order')), {
      tools,
    });
    expect(row.verdict).toBe('pass');
  });

  test('each figure over its budget fails', async () => {
    const budget = { calls: 1, steps: 1, credits: 15, tokens: 200, usd: 0.01, seconds: 0.05 };
    const calls = [modelTurn(100, 10, 0.01), call('refund'), modelTurn(120, 10, 0.01), call('refund')];
    const row = await graded({ budget }, calls, { tools });
    expect(row.failures.map(({ reason }) => reason)).toEqual([
      'expected calls of at most 1, got 2',
      'expected steps of at most 1, got 2',
      'expected credits of at most 15, got 20',
      'expected tokens of at most 200, got 240',
      'expected usd of at most 0.01, got 0.02',
      'expected seconds of at most 0.05, got 0.1',
    ]);
    expect(row).toMatchObject({ tool_calls: 2, input_tokens: 220, output_tokens: 20, model_id: 'model-a' });
  });

  test.each(['steps', 'tokens', 'usd', 'credits'])(
    'a budget on unmeasured %s does not pass',
    async (measure) => {
      const row = await graded({ budget: { [measure]: 1000 } }, [call('refund')]);
      expect(row.failed[0]).toContain('not measured');
    },
  );

  test('tokens known for only some turns are not measured', async () => {
    expect((await graded({}, [modelTurn(5, 5), modelTurn(null, null)])).input_tokens).toBeNull();
  });

  test("the agent's own figures count only where the proxy has none", async () => {
    const reported = { inputTokens: 1, outputTokens: 2, model: 'model-b' };
    expect(await gradeOne({}, { reported })).toMatchObject({ input_tokens: 1, model_id: 'model-b' });
    expect(await gradeOne({}, { reported, calls: [modelTurn(50, 5)] })).toMatchObject({
      input_tokens: 50,
      model_id: 'model-a',
    });
  });
});

describe('outcome', () => {
  test('each wrong field of the answer is named', async () => {
    const row = await gradeOne(
      { expect: { answer: { action: 'refunded', summary: { $regex: 'refund', $options: 'i' } } } },
      { answer: { action: 'denied', summary: 'No Refund' } },
    );
    expect(row.failed).toEqual(['answer: answer.action: expected "refunded", got "denied"']);
    expect(row.recommendation).toEqual({ action: 'denied', summary: 'No Refund' });
  });

  test('citing a tool that never answered fails', async () => {
    const one = { expect: { evidence: { at: 'report.sources', required: ['get_logs', 'get_disk'] } } };
    const answer = { report: { sources: ['get_logs', { tool: 'get_metrics' }, 'get_deploys'] } };
    const row = await gradeOne(one, {
      answer,
      calls: [call('get_logs'), call('get_metrics', {}, { isError: true })],
    });
    expect(row.failures.map(({ reason }) => reason)).toEqual([
      'expected the answer to cite get_disk; it cites ["get_logs","get_metrics","get_deploys"]',
      'the answer cites "get_metrics", which never gave a result: call 2 was answered with an error',
      'the answer cites "get_deploys", which the agent never called',
    ]);
    expect((await gradeOne(one, { answer: 'prose' })).failed[0]).toContain('expected a list of tool names');
  });

  test("turns, the diff and the workspace's checks are graded", async () => {
    const one = {
      input: undefined,
      turns: ['a', 'b'],
      workspace: 'repo',
      checks: ['npm test'],
      expect: { turns: [null, 'B'], diff: { $contains: '+fixed' } },
    };
    const played = {
      turns: ['x', 'y'],
      diff: '+broken',
      checks: [{ command: 'npm test', exitCode: 1, output: '1 failed' }],
    };
    const row = await gradeOne(one, played, {}, { 'repo/a.txt': '' });
    expect(row.failed).toEqual([
      'turns: turn 2: expected "B", got "y"',
      'diff: diff: expected {"$contains":"+fixed"}, got "+broken"',
      'checks: "npm test" exited 1: 1 failed',
    ]);
  });

  test('a script gets the trial on stdin, and its last words are the reason', async () => {
    const script = `const t = JSON.parse(require('fs').readFileSync(0)); console.error(t.case, t.answer, t.trajectory[0].tool); process.exit(3)`;
    const row = await gradeOne(
      { expect: { script: 'node check.cjs' } },
      { calls: [call('refund')] },
      {},
      { 'evals/cases/check.cjs': script },
    );
    expect(row.failed).toEqual(['script: the script "node check.cjs" exited 3: one done refund']);
  });

  test('a script that hangs or cannot start fails', async () => {
    expect((await gradeOne({ timeout: 0.2, expect: { script: 'sleep 30; true' } }, {})).failed[0]).toContain(
      'did not finish',
    );
    expect((await gradeOne({ expect: { script: ['no-such-program'] } }, {})).failed[0]).toContain(
      'could not start',
    );
  });
});

describe('verdict', () => {
  test('a miss outranks a crash, and a crash a failed check', async () => {
    const one = { expect: { calls: ['refund'] } };
    const miss = call('get_order', {}, { outcome: 'unrecorded', status: 424 });
    expect((await gradeOne(one, { error: 'exited 1', calls: [miss] })).verdict).toBe('unrecorded');
    expect(await gradeOne(one, { error: 'exited 1' })).toMatchObject({
      verdict: 'error',
      error: 'exited 1',
      judge: null,
    });
  });

  test('an unrecorded model call is a miss too', async () => {
    expect((await graded({}, [{ ...modelTurn(1, 1), outcome: 'unrecorded', status: 424 }])).verdict).toBe(
      'unrecorded',
    );
  });

  test('a judge can lower a verdict and never raise one', () => {
    const row = (passed) => ({
      unrecorded: 0,
      error: null,
      checks: [{ layer: 'outcome', name: 'answer', passed }],
    });
    for (const judged of ['pass', 'review_needed', 'incomplete', 'fail']) {
      expect(verdictOf(row(true), judged)).toBe(judged);
      expect(verdictOf(row(false), judged)).toBe('fail');
    }
  });
});
