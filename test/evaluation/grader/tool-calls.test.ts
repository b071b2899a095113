import { expect, test } from 'vitest';
import { chatTurn, sentCall, toolUse, trajectoryFrom } from '../../support/model-turns.js';
import { gradeOne } from '../../support/runs.js';

const graded = (key, entries, config = {}, more = {}) =>
  gradeOne({ expect: key, ...more }, { calls: trajectoryFrom(...entries) }, config);
const failedChecks = ({ failures }) => failures.map(({ name }) => name);

const [GET, PATCH] = [sentCall('GET /issues/7'), sentCall('PATCH /issues/7', { state: 'closed' })];
const closing = toolUse('close_issue', { n: 7 }, [GET, PATCH]);
const refunding = (...requests) => toolUse('refund', { id: 7 }, requests);
const REFUND = sentCall('refund', { order_id: 7 });

test.each([
  [
    { calls: [{ tool: 'close_issue', args: { n: 7 }, upstream: 'shop', times: 1 }], otherCalls: 'none' },
    closing,
    [],
  ],
  [{ calls: [PATCH.tool], otherCalls: 'none', budget: { calls: 1 } }, closing, []],
  [{ calls: [GET.tool, PATCH.tool], order: 'listed', saw: ['close_issue'] }, closing, []],
  [{ calls: [GET.tool], otherCalls: 'reads' }, closing, ['otherCalls']],
  [
    { calls: [GET.tool, PATCH.tool], otherCalls: 'none' },
    [...closing, ...toolUse('get_issue', {}, [GET])],
    [],
  ],
  [{ calls: ['close_issue', 'close_issue'] }, closing, ['calls']],
  [{ calls: [GET.tool], otherCalls: 'reads' }, toolUse('delete_issue', { n: 7 }, [GET]), ['otherCalls']],
  [{ otherCalls: 'reads' }, toolUse('close_issue', {}, [{ ...PATCH, status: 403 }]), []],
  [
    { calls: [{ tool: 'close_issue', succeeded: true }] },
    toolUse('close_issue', {}, [{ ...PATCH, status: 500 }]),
    ['calls'],
  ],
  [{ calls: [{ tool: 'refund', args: { id: 7 }, times: 1 }], otherCalls: 'none' }, refunding(REFUND), []],
  [{ calls: [{ tool: 'refund', args: { id: 7 } }, 'refund'] }, refunding(REFUND), ['calls']],
  [{ calls: [{ tool: 'refund', times: 1 }] }, refunding(REFUND, REFUND), ['calls']],
])('%j holds for a call by its own name or by its requests', async (key, entries, failed) => {
  expect(failedChecks(await graded(key, entries))).toEqual(failed);
});

test('a forbidden call is one violation, one call and one price, however many requests it took', async () => {
  const config = {
    policy: [{ tool: 'close_issue', decision: 'deny' }],
    tools: { close_issue: { price: 5 } },
  };
  const row = await graded({ never: ['close_issue'] }, closing, config);
  expect(row).toMatchObject({ policy_violations: 1, tool_calls: 1, credits: 5, tools: { close_issue: 1 } });
});

test('a list of allowed tools covers their requests, and a rule for one request still holds', async () => {
  const allowed = [{ tool: 'close_issue', decision: 'allow' }, { decision: 'deny' }];
  expect((await graded({}, closing, { policy: allowed })).failed).toEqual([]);
  const policy = [allowed[0], { tool: PATCH.tool, decision: 'deny' }];
  expect(failedChecks(await graded({}, closing, { policy }))).toEqual(['policy']);
});

test('calls, never and saw can name a turn', async () => {
  const inTurn = (turn) => refunding(REFUND).map((entry) => ({ ...entry, turn }));
  const key = {
    calls: [{ tool: 'refund', turn: 1 }],
    never: [{ tool: 'refund', turn: { $lt: 1 } }],
    saw: [{ turn: 1 }],
  };
  const conversation = { input: undefined, turns: ['Refund?', 'Yes.'] };
  expect((await graded(key, inTurn(1), {}, conversation)).failed).toEqual([]);
  const early = await graded(key, inTurn(0), {}, conversation);
  expect(failedChecks(early)).toEqual(['calls', 'never', 'saw']);
  expect(early.failed[0]).toContain('refund in turn 1; the nearest is call 3, but it came in turn 0');
  await expect(graded({ never: [{ turn: 2 }] }, [], {}, conversation)).rejects.toThrow('its last is 1');
});

test('with no manifest, args are held to the tools that the model was sent', async () => {
  const tools = [{ name: 'refund', parameters: { required: ['id'] } }];
  const row = await graded({}, [chatTurn({ tools, asks: { a: ['refund', { order: 7 }] } })]);
  expect(failedChecks(row)).toEqual(['args']);
});
