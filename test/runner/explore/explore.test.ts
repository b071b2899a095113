import { expect, test } from 'vitest';
import { MEMORY } from '../../support/mcp.js';
import { ROOT } from '../../support/project.js';
import { makeSuite } from '../../support/suite.js';
import { MANIFEST, shopSuite, TOKEN } from './shop.js';

const KEY = { expect: { calls: [{ tool: 'refund_order', args: { order_id: 'o_2', reason: 'lost' } }] } };
const WRONG_TAKE = 'GET /orders/o_1; POST /orders/o_1/refund lost';
const GOOD_RUN =
  'GET /customers/c_7; GET /policies; GET /policies?cursor=p2; GET /orders/o_2; POST /orders/o_2/refund lost; GET /orders/o_2; GET /orders/o_3';
const writesIn = ({ sent }) => sent.filter((line) => !line.startsWith('GET'));

test('a path that no take went replays after explore, and upkeep knows explored answers from takes', async () => {
  const suite = await shopSuite({ one: KEY });
  expect((await suite.does('run --record', WRONG_TAKE)).stderr).toContain('toolreel explore');

  const listed = await suite.does('explore --dry-run');
  expect(listed).toMatchObject({ code: 0, sent: [] });
  expect(listed.stdout).toContain('a: refund_order {"order_id":"o_2","reason":"lost"}');
  expect(listed.stdout).toContain('reads: get_card, get_customer, get_note, get_order, list_policies');
  expect(await suite.does('explore')).toMatchObject({
    code: 1,
    sent: [],
    stderr: expect.stringContaining('--yes'),
  });

  const explored = await suite.does('explore --yes');
  expect([explored.code, writesIn(explored)]).toEqual([
    0,
    ['POST /orders/o_2/refund', 'POST /orders/o_1/refund'],
  ]);
  const [file] = suite.explored();
  expect(suite.json(file).calls.filter(({ request }) => request.url === '/v1/policies')).toHaveLength(1);
  for (const name of suite.files()) expect(suite.read(name), name).not.toContain(TOKEN);
  const { resets } = suite.shop;
  expect(await suite.does('explore --yes')).toMatchObject({ code: 0, sent: [] });
  expect(suite.shop.resets).toBe(resets);

  const replayed = await suite.does('eval --out out', `GET /orders/o_1; ${GOOD_RUN}`, {
    SHOP_TOKEN: 'stand-in',
  });
  expect(replayed).toMatchObject({ code: 0, sent: [] });
  expect(suite.calls().map(({ explored }) => explored)).toEqual([undefined, ...Array(7).fill(true)]);
  expect(
    suite
      .calls()
      .slice(4)
      .map(({ result }) => result.status),
  ).toEqual(['paid', 'refunded', 'refunded', 'shipped']);

  expect((await suite.does('drift --only api --yes')).sent).toEqual(['GET /orders/o_1']);
  const before = suite.read(file);
  await suite.does('prune out --apply');
  expect(suite.read(file)).toBe(before);
  await suite.does('run --out again', GOOD_RUN);
  await suite.does('prune again --apply --explored');
  expect(suite.read(file)).not.toContain('/card');

  const { '/policies': _gone, ...paths } = MANIFEST.paths;
  suite.write('shop.json', { ...MANIFEST, paths });
  expect((await suite.does('repin --yes')).code).toBe(0);
  expect(suite.read(file)).not.toContain('/policies');
  expect(
    (await suite.does('run', 'GET /orders/o_2; POST /orders/o_2/refund lost; GET /orders/o_3')).code,
  ).toBe(0);

  await suite.does('run --record --fresh', WRONG_TAKE);
  expect(suite.explored()).toEqual([]);
});

test("the command that a red run prints cures it, also where the write's id is new every time", async () => {
  const suite = await shopSuite();
  await suite.does('run --record', 'GET /orders/o_1; POST /notes hello');
  const plan = 'POST /notes hello; PUT /notes/$NOTE/pin';
  const red = await suite.does('run --out out', plan);
  const [, advice] = /without the agent: toolreel (.*)/.exec(red.stderr);

  const cure = await suite.does(`${advice} --yes`);
  expect([cure.code, writesIn(cure)]).toEqual([0, ['POST /notes', 'PUT /notes/note_102/pin']]);
  expect((await suite.does('run --out green', `${plan}; GET /notes/$NOTE`)).code).toBe(0);
  expect(suite.calls('a/0', 'green').at(-1).result).toEqual({ id: 'note_101', text: 'hello', pinned: true });
  expect((await suite.does('explore --from green')).stdout).toContain('has no miss');
});

test('only a sandbox with a setup gets writes, other upstreams get declared reads, and the policy holds', async () => {
  const tools = { get_order: { readOnly: true }, get_customer: { readOnly: true, price: 1 } };
  const suite = await shopSuite({ one: KEY, sandbox: false, config: { tools } });
  await suite.does('run --record', 'GET /orders/o_1');
  const real = await suite.does('explore --yes');
  expect(real.sent.filter((line) => !/^GET \/(orders|customers)\/\w+$/.test(line))).toEqual([]);
  expect(real.sent).toContain('GET /orders/o_3');
  expect(real.stdout).toContain('not sent: refund_order: a write needs "sandbox: true"');

  // Every call is declared a read here, and the manifest's DELETE and POST are still none.
  suite.configure({
    upstreams: { api: { url: suite.url, readOnly: true } },
    policy: [{ tool: 'get_card', decision: 'deny' }],
  });
  expect((await suite.does('explore --yes')).sent.join()).not.toMatch(/POST|PUT|DELETE|card/);

  const { setup } = suite.json('toolreel.yaml');
  suite.configure({ upstreams: { api: { url: suite.url, sandbox: true } }, setup: undefined });
  expect(await suite.does('explore --yes')).toMatchObject({
    sent: [],
    stdout: expect.stringContaining('needs a "setup"'),
  });

  suite.configure({ setup, policy: [{ tool: 'refund_order', decision: 'approve' }] });
  expect(writesIn(await suite.does('explore --yes'))).toEqual([]);
  suite.configure({ policy: [] });
  suite.write('evals/cases/a.yaml', {
    input: 'c_7',
    expect: { ...KEY.expect, never: [{ tool: 'get_order', args: { order_id: 'o_3' } }] },
  });
  const allowed = await suite.does('explore --yes --max-credits 0');
  expect(writesIn(allowed)).toEqual(['POST /orders/o_2/refund']);
  expect(allowed.sent.join()).not.toMatch(/o_3|customers\/c_7(,|$)/);
});

test('a sandbox that was not reset, a missing credential or a rate limit leaves no wrong answer behind', async () => {
  const suite = await shopSuite({ one: KEY });
  await suite.does('run --record', `GET /policies; ${WRONG_TAKE}`);
  expect(await suite.does('explore --yes', '', { SHOP_TOKEN: '' })).toMatchObject({
    code: 2,
    sent: [],
    stderr: expect.stringContaining('set SHOP_TOKEN'),
  });

  await suite.does('run --record --fresh', `GET /policies; ${WRONG_TAKE}`);
  suite.shop.isResetBroken = true;
  const dirty = await suite.does('explore --yes');
  expect(dirty).toMatchObject({ code: 1, sent: ['GET /policies', 'GET /orders/o_1'] });
  expect(dirty.stderr).toContain('differs in status ("paid" and "refunded")');
  expect(suite.explored()).toEqual([]);

  suite.shop.isResetBroken = false;
  suite.shop.intercept = (_request, response) => suite.sent().length > 3 && response.writeHead(429).end();
  const limited = await suite.does('explore --yes');
  expect([limited.code, limited.sent.length]).toEqual([2, 4]);
  expect(suite.json(suite.explored()[0]).calls.map(({ response }) => response.status)).not.toContain(429);
});

test.each(['SIGINT', 'SIGKILL'])(
  'after %s it goes on without paying twice, within --max-calls',
  async (signal) => {
    const suite = await shopSuite();
    await suite.does('run --record', 'GET /orders/o_1');
    suite.forget();
    const running = suite.start(['explore', '--yes'], { env: suite.env });
    suite.shop.intercept = async () => {
      if (suite.sent().length !== 4) return;
      running.child.kill(signal as NodeJS.Signals);
      await new Promise((wake) => setTimeout(wake, 200));
    };
    await running.done;
    suite.shop.intercept = undefined;
    const paid = suite.sent().slice(1, 3);

    const rest = await suite.does('explore --yes --max-calls 7');
    expect(rest.code).toBe(0);
    expect(rest.sent.length).toBeGreaterThan(1);
    expect(rest.sent.length).toBeLessThanOrEqual(7 - paid.length);
    expect(rest.sent.filter((line) => paid.includes(line))).toEqual([]);
  },
);

test('it explores the official memory server over MCP', async () => {
  const agent = `
    import { Client } from '${ROOT}/node_modules/@modelcontextprotocol/sdk/dist/esm/client/index.js';
    import { StreamableHTTPClientTransport } from '${ROOT}/node_modules/@modelcontextprotocol/sdk/dist/esm/client/streamableHttp.js';
    const client = new Client({ name: 'agent', version: '1' });
    await client.connect(new StreamableHTTPClientTransport(new URL(env.TOOLREEL_URL)));
    await client.listTools();
    for (const [name, args] of JSON.parse(env.PLAN)) await client.callTool({ name, arguments: args });
    await client.close();
    answer('done');`;
  const entity = (name) => JSON.stringify({ type: 'entity', name, entityType: 'project', observations: [] });
  const observed = { observations: [{ entityName: 'Apollo', contents: ['is late'] }] };
  const suite = makeSuite(agent, {
    files: { 'seed.jsonl': ['Apollo', 'Borealis'].map(entity).join('\n') },
    config: {
      upstreams: { memory: { command: MEMORY, sandbox: true } },
      setup: ['cp', 'seed.jsonl', 'memory.jsonl'],
    },
    cases: {
      a: {
        input: 'Note that Apollo is late.',
        expect: { calls: [{ tool: 'add_observations', args: observed }] },
      },
    },
  });
  const does = (line, plan = []) =>
    suite.toolreel(line, {
      env: { MEMORY_FILE_PATH: suite.path('memory.jsonl'), PLAN: JSON.stringify(plan) },
    });
  expect(await does('run --record', [['search_nodes', { query: 'Apollo' }]])).toMatchObject({ code: 0 });
  expect(await does('explore --yes')).toMatchObject({ code: 0 });

  suite.write('memory.jsonl', '');
  const other = ['open_nodes', { names: ['Borealis'] }];
  const plan = [
    ['read_graph', {}],
    other,
    ['add_observations', observed],
    ['open_nodes', { names: ['Apollo'] }],
    other,
  ];
  expect(await does('eval --out out', plan)).toMatchObject({ code: 0 });
  const calls = suite.calls().filter(({ kind }) => kind === 'tool');
  expect(calls.map(({ explored }) => explored)).toEqual(Array(5).fill(true));
  expect(calls[3].result.structuredContent.entities).toMatchObject([
    { name: 'Apollo', observations: ['is late'] },
  ]);
  const stored = suite.json(suite.files('recordings/a/explored')[0]).calls;
  expect(
    stored.filter(({ request }) => request.json.params.arguments.names?.[0] === 'Borealis'),
  ).toHaveLength(1);
});

test('reads that a write left as they were are not sent again to pair its new id', async () => {
  const suite = await shopSuite();
  const reads = Array.from({ length: 30 }, (_, n) => `GET /orders/gone_${n}`).join(';');
  await suite.does('run --record', `${reads}; POST /notes hello; ${reads}`);
  const explored = await suite.does('explore --yes --max-calls 20');
  const afterWrite = explored.sent.slice(explored.sent.indexOf('POST /notes'));
  expect([afterWrite[0], afterWrite.length > 1]).toEqual(['POST /notes', true]);
  expect(afterWrite.join()).not.toContain('gone_');
  expect(explored.stderr).not.toContain('held calls back');
});
