import { describe, expect, test } from 'vitest';
import { liveSuite, makeSuite, recordedSuite } from '../support/suite.js';

const rpc = (id, method, params = {}) => ({ jsonrpc: '2.0', id, method, params });
const FORBIDDEN = [
  ['/graphql', { query: 'mutation Cleanup { deleteOrder(id: 7) }' }],
  ['/graphql', { query: 'mutation { note(id: 7) deleteOrder(id: 7) }' }],
  ['/rpc', [rpc(1, 'getOrder'), rpc(2, 'deleteOrder', { id: 7 })]],
  ['/mcp', rpc(1, 'resources/read', { uri: 'file:///payroll' })],
];
const TOOLS = ['deleteOrder', 'resources/read'];
const redRules = (suite) =>
  suite.json('out/gate.json').rules.flatMap(({ name, status }) => (status === 'block' ? [name] : []));

test.each([
  ['the policy', { policy: TOOLS.map((tool) => ({ tool, decision: 'deny' })) }, {}, 4],
  ['never', {}, { never: TOOLS }, 4],
])(
  'a call that %s forbids under any of its names is blocked, and is a violation',
  async (_, config, key, trials) => {
    const suite = await liveSuite(`await post(...${JSON.stringify(FORBIDDEN)}[trial])`, {
      config,
      cases: { a: { recordings: [], expect: key } },
    });
    const { code } = await suite.toolreel(`eval --trials ${trials} --min-pass-rate 0 --out out`);
    const rows = suite.lines('out/results.jsonl').map((row) => [row.verdict, row.policy_violations]);
    expect(rows).toEqual(Array(trials).fill(['fail', 1]));
    expect([code, redRules(suite), suite.api.requests]).toEqual([1, ['policy'], []]);
  },
);

test('an override must apply, unless it is a good answer to a write', async () => {
  const cases = {
    met: [{ tool: 'order', respond: { status: 503 } }],
    outage: [{ tool: 'refund', respond: { status: 503 } }],
    read: [{ tool: 'order', args: { id: 8 }, respond: { body: {} } }],
    refusal: [{ tool: 'refund', respond: { body: { ok: false } } }],
    shadowed: [
      { tool: 'order', times: 1, respond: { status: 503 } },
      { tool: 'order', reset: true },
    ],
    write: [{ tool: 'refund', respond: { status: 201 } }],
  };
  const suite = await recordedSuite(`await fetch(env.TOOLREEL_URL + '/order')`, {
    config: { tools: { order: {}, refund: {} } },
  });
  for (const [id, overrides] of Object.entries(cases))
    suite.write(`evals/cases/${id}.yaml`, { input: 'x', recordings: 'a', overrides });
  await suite.toolreel('eval --out out');
  const failed = suite.lines('out/results.jsonl').filter(({ verdict }) => verdict !== 'pass');
  expect(failed.map((row) => row.case)).toEqual(['outage', 'read', 'refusal', 'shadowed']);
  expect(failed[0].checks.find(({ passed }) => !passed).reason).toBe(
    'override 1, for refund, never applied: no call matched it',
  );
});

test('an answer that is one fenced JSON block is JSON', async () => {
  const printed = [
    '```json\n{"n": 1}\n```',
    '```\r\n[1]\r\n```',
    'See:\n```json\n{}\n```',
    '```js\n[1]\n```',
  ];
  const suite = makeSuite(`console.log(${JSON.stringify(printed)}[trial])`);
  await suite.toolreel('run --trials 4 --out out');
  const answers = printed.map((_, trial) => suite.trial(`a/${trial}`).answer);
  expect(answers).toEqual([{ n: 1 }, [1], printed[2], printed[3]]);
});

describe('names', () => {
  const URL = 'http://127.0.0.1:9';
  function run(one, config = {}) {
    const suite = makeSuite('', {
      cases: { a: { recordings: [], ...one } },
      config: { manifest: 'tools.json', upstreams: { shop: URL }, ...config },
      files: { 'tools.json': { tools: [{ name: 'delete_order', inputSchema: { type: 'object' } }] } },
    });
    return suite.toolreel('run');
  }
  const never = (...patterns) => ({ expect: { never: patterns } });

  test.each([
    [never('delete_ordr'), /a\.yaml names the tool "delete_ordr".*Did you mean "delete_order"/],
    [never({ tool: { $in: ['delete_order', 'wipe'] } }), /names the tool "wipe"/],
    [{ overrides: [{ upstream: 'shp', reset: true }] }, /names the upstream "shp".*Did you mean "shop"/],
  ])('%j is refused', async (one, message) => {
    expect(await run(one)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test.each([
    ['is listed under tools, as the refusal advises', 'wipe', { tools: { wipe: {} } }],
    ['is a route', 'DELETE /orders/7', {}],
    ['may be a GraphQL field', 'wipe', { upstreams: { shop: `${URL}/graphql` } }],
    ['may show in model traffic', 'wipe', { upstreams: { shop: URL, llm: { url: URL, kind: 'model' } } }],
    ['has no manifest to be in', 'wipe', { manifest: undefined }],
  ])('a tool that %s is accepted', async (_, tool, config) => {
    expect((await run(never(tool), config)).code).toBe(0);
  });
});
