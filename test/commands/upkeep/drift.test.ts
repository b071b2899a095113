import { describe, expect, test } from 'vitest';
import { shapeChanges } from '../../../src/commands/upkeep/drift/shape.js';
import { startApi } from '../../support/api.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, recorded } from '../../support/proxy.js';
import { call, makeGradedRun, makeRun, makeSuite, modelTurn } from '../../support/runs.js';
import { inTerminal } from '../../support/terminal.js';

const TOOLS = {
  get_order: { http: 'GET /orders/{id}', readOnly: true, price: 2 },
  get_stock: { http: 'GET /stock', readOnly: true, price: 1 },
  refund: { http: 'POST /orders/{id}/refund', scope: ['id'] },
};
const KEY = 'sk-live-0123456789abcdef';

/** A recorded shop whose `answer` the test can change. `drift` gives the result and what the API was sent. */
async function shop(act, config = {}, answer = undefined) {
  const live = { answer: answer ?? (() => ({ status: 'lost', total: 5 })) };
  const made = await recorded((...request) => live.answer(...request), act, {
    'toolreel.yaml': { tools: TOOLS, ...config },
  });
  const drift = async (flags = [], env = {}) => {
    made.api.requests.length = 0;
    const result = await made.project.run(['drift', ...flags], { env });
    return { ...result, sent: made.api.requests.map(({ method, url }) => `${method} ${url}`) };
  };
  return { ...made, live, drift };
}

describe('API', () => {
  test('a renamed field is drift, also in a read from after a write, and no write is sent', async () => {
    const act = inTurn('/orders/7', ['/orders/7/refund', { json: {} }], '/stock', '/orders/8');
    const { live, drift } = await shop(act);
    live.answer = () => ({ state: 'lost', total: 5 });
    const { code, stdout, sent } = await drift(['--yes']);
    expect(sent).toEqual(['GET /orders/7', 'GET /stock', 'GET /orders/8']);
    expect(stdout).toMatch(/DRIFT \(shape\): get_order .*\n +status is gone\n +state is new/);
    expect(stdout).toMatch(/DRIFT \(shape\): .*get_stock/);
    expect(code).toBe(1);
  });

  test.each([
    ['other values', () => ({ status: 'open', total: 0 }), /same: get_order/],
    [
      'a field less',
      () => ({ status: 'open' }),
      /not checked: get_order .*\n.*after a write.*\n +total is gone/,
    ],
    ['another status', (_, response) => response.writeHead(404).end(), /not checked: get_order/],
  ])('in a read from after a write, %s is no drift', async (_, answer, said) => {
    const { live, drift } = await shop(inTurn('/stock', ['/orders/7/refund', { json: {} }], '/orders/7'));
    const before = live.answer;
    live.answer = (request, response) => (request.url === '/stock' ? before() : answer(request, response));
    expect(await drift(['--fail-on-values'])).toMatchObject({ code: 0, stdout: expect.stringMatching(said) });
  });

  test('other values are shown but are no finding unless asked; another status is one', async () => {
    const { live, drift } = await shop(inTurn('/orders/7'));
    expect(await drift()).toMatchObject({ code: 0, stdout: expect.stringContaining('No drift in 1 check') });
    live.answer = () => ({ status: 'found', total: 5 });
    expect(await drift()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('status: "lost" is now "found"'),
    });
    expect((await drift(['--fail-on-values'])).code).toBe(1);
    live.answer = (_, response) => response.writeHead(410).end();
    const { code, stdout } = await drift(['--only', 'api', '--json']);
    expect([code, JSON.parse(stdout).checks]).toMatchObject([1, [{ status: 'drift', change: 'status' }]]);
  });

  test('a declared variable goes back to where its value was sent, and only while it is declared', async () => {
    const api = await startApi(() => ({ total: 5 }));
    const config = { tools: TOOLS, upstreams: { shop: { url: api.url } } };
    const project = makeProject({
      'toolreel.yaml': { ...config, redact: { env: ['OTHER_KEY', 'SHOP_KEY'] } },
    });
    const act = inTurn(['/stock', { headers: { authorization: `Bearer ${KEY}` } }]);
    await during(project, ['record'], act, { env: { SHOP_KEY: KEY, OTHER_KEY: 'another-long-key-1' } });
    const env = { SHOP_KEY: 'the-key-of-today', OTHER_KEY: 'another-long-key-2' };
    expect((await project.run(['drift'], { env })).code).toBe(0);
    expect(api.requests.at(-1).headers.authorization).toBe('Bearer the-key-of-today');
    project.write('toolreel.yaml', config);
    const { code, stdout } = await project.run(['drift'], { env });
    expect([code, api.requests.length]).toEqual([2, 2]);
    expect(stdout).toContain('put "redact: { env: [SHOP_KEY] }" in the config');
  });

  test('a read that is not declared is listed, and sent only once confirmed', async () => {
    const { project, api, drift } = await shop(inTurn('/orders/7', '/newsletter?user=1'));
    const unconfirmed = await drift();
    expect(unconfirmed).toMatchObject({
      code: 0,
      sent: ['GET /orders/7'],
      stderr: expect.stringContaining('/newsletter?user=1'),
    });
    expect(unconfirmed.stdout).toContain('confirm it with --yes');
    for (const [keys, count] of [
      ['\r', 1],
      ['y\r', 2],
    ]) {
      api.requests.length = 0;
      const terminal = inTerminal(project, ['drift']);
      await terminal.type(/\[y\/N\]/, keys);
      await terminal.done;
      expect(api.requests).toHaveLength(count);
    }
  });

  test('a model, a declared write by GET and a call that the policy now forbids are never sent', async () => {
    const model = await startApi(() => ({}));
    const upstreams = { llm: { kind: 'model', url: model.url, readOnly: true } };
    const act = async (proxy) => {
      await fetch(`${proxy.urls.llm}/v1/models`);
      await inTurn('/orders/7', '/stock')(proxy);
    };
    const [project, api] = [makeProject(), await startApi(() => ({}))];
    project.write('toolreel.yaml', { tools: TOOLS, upstreams: { shop: api.url, ...upstreams } });
    await during(project, ['record'], act);
    const tools = { ...TOOLS, get_stock: { http: 'GET /stock', readOnly: false } };
    project.write('toolreel.yaml', {
      tools,
      upstreams: { shop: api.url, ...upstreams },
      policy: [{ tool: 'get_order', decision: 'approve' }],
    });
    const { code, stdout } = await project.run(['drift', '--yes']);
    expect([api.requests.length, model.requests.length]).toEqual([2, 1]);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/the policy does not allow it[\s\S]*Nothing could be checked/),
    ]);
  });

  test('the cap gives every tool a turn first, and a read that two recordings share is sent once', async () => {
    const { record, drift } = await shop(inTurn('/orders/7', '/orders/8', '/stock'));
    await record(inTurn('/orders/7'), 'other');
    const { sent, stdout, stderr } = await drift(['--max-credits', '4']);
    expect(sent).toEqual(['GET /orders/7', 'GET /stock']);
    expect(stdout).toContain('past the cap: --max-credits 4');
    expect(stderr).toContain('sent 2 reads live, for 3 credits');
  });

  test('a credential comes from the environment; one that is missing or refused is no drift', async () => {
    const { project, api, live, drift } = await shop(
      inTurn(['/orders/7', { headers: { authorization: `Bearer ${KEY}` } }]),
    );
    const missing = await drift();
    expect(missing).toMatchObject({
      code: 2,
      sent: [],
      stdout: expect.stringContaining('set TOOLREEL_SECRET_API_AUTHORIZATION'),
    });

    live.answer = ({ headers }) => ({ status: `for ${headers.authorization}`, total: 5 });
    for (const value of [KEY, `Bearer ${KEY}\n`]) {
      const echoed = await drift([], { TOOLREEL_SECRET_API_AUTHORIZATION: value });
      expect(api.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
      expect(echoed.stdout).toContain('TOOLREEL_REDACTED_');
      expect(echoed.stdout + echoed.stderr).not.toContain(KEY);
    }
    expect(filesHolding(project, [KEY])).toEqual([]);

    live.answer = (_, response) => response.writeHead(401).end();
    const refused = await drift([], { TOOLREEL_SECRET_API_AUTHORIZATION: 'expired' });
    expect(refused).toMatchObject({ code: 2, stdout: expect.stringContaining('refused the credential') });
  });

  test('a client-credentials token is fetched anew, and a refresh token is never spent', async () => {
    let issued = 0;
    const answer = ({ url }) =>
      url === '/token' ? { access_token: `issued-token-number-${++issued}` } : { total: 5 };
    const form = (body) => [
      '/token',
      { body, headers: { 'content-type': 'application/x-www-form-urlencoded' } },
    ];
    const act = inTurn(
      form(`grant_type=client_credentials&client_secret=${KEY}`),
      ['/orders/7', { headers: { authorization: 'Bearer issued-token-number-1' } }],
      form('grant_type=refresh_token&refresh_token=refresh-0123456789'),
    );
    const { api, drift } = await shop(act, {}, answer);
    const { code, sent } = await drift(['--yes'], {
      TOOLREEL_SECRET_API_CLIENT_SECRET: 'a&b=c',
      TOOLREEL_SECRET_API_REFRESH_TOKEN: 'x',
    });
    expect([code, sent]).toEqual([0, ['POST /token', 'GET /orders/7']]);
    expect(api.requests[0].body.toString()).toContain('client_secret=a%26b%3Dc');
    expect(api.requests[1].headers.authorization).toBe('Bearer issued-token-number-3');
  });

  test('an API that asks for a pause or drops the connection is no drift', async () => {
    const { live, drift } = await shop(inTurn('/orders/7', '/orders/8'));
    live.answer = (_, response) => response.writeHead(429).end();
    expect(await drift()).toMatchObject({ code: 2, sent: ['GET /orders/7'] });
    live.answer = (_, response) => void response.destroy();
    expect(await drift()).toMatchObject({ code: 2, stdout: expect.stringContaining('api gave no answer') });
  });
});

test.each([
  [{ a: [{ id: 1 }] }, { a: [{ id: '1' }] }, ['a[].id changed from number to string']],
  [[1], { items: [1] }, ['the answer changed from list to object']],
  [{ by: { 7: { n: 1 } } }, { by: { 8: { m: 1 } } }, ['by.*.n is gone', 'by.*.m is new']],
  [{ a: [{ id: 1 }] }, { a: [] }, []],
  [{ a: { id: 1 } }, { a: null }, []],
  [[{ id: 1, note: 'x' }, { id: 2 }], [{ id: 3 }], []],
  [{ '2027-01-01': 1 }, { '2027-01-02': 2 }, []],
])('the shape of %j against %j', (before, after, changes) => {
  expect(shapeChanges(before, after)).toEqual(changes);
});

describe('model and behaviour', () => {
  const usual = () => ({ calls: [modelTurn(100, 10), call('get_order'), call('search')] });

  async function against(play) {
    const suite = makeSuite({ one: {} }, { tools: { search: { price: 1 } } });
    await makeGradedRun(suite, usual, { out: 'runs/first', trials: 20 });
    expect((await suite.run(['baseline', 'runs/first'])).code).toBe(0);
    if (play) await makeRun(suite, play, { out: 'runs/second', trials: 20 });
    const { code, stdout } = await suite.run(['drift', '--json']);
    return {
      code,
      found: JSON.parse(stdout)
        .checks.filter(({ status }) => status === 'drift')
        .map(({ subject }) => subject),
    };
  }

  test("the baseline's own run is nothing to compare with", async () => {
    expect(await against(undefined)).toEqual({ code: 2, found: [] });
  });

  test('one odd trial in twenty is no drift', async () => {
    const odd = {
      calls: [modelTurn(100, 10), call('get_order', {}, { status: 500 }), ...Array(9).fill(call('search'))],
    };
    expect(await against(({ trial }) => (trial === 3 ? odd : usual()))).toEqual({ code: 0, found: [] });
  });

  test('another model snapshot, more errors and another tool mix are each found', async () => {
    const turn = modelTurn(100, 10);
    const calls = [
      { ...turn, usage: { ...turn.usage, model: 'model-b' } },
      call('get_order', {}, { status: 500 }),
      call('get_order'),
    ];
    expect(await against(() => ({ calls }))).toEqual({
      code: 1,
      found: ['the model id', 'error rate', 'tool mix: get_order', 'tool mix: search', 'credits per session'],
    });
  });
});

test('a baseline that was named must exist', async () => {
  expect(await makeProject().run(['drift', '--baseline', 'gone.json'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('gone.json'),
  });
});
