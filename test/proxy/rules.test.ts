import { expect, test } from 'vitest';
import { send, startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, recorded, serve, statuses, trajectory } from '../support/proxy.js';

const POLICY = `tools:
  refund: { http: "POST /orders/{id}/refund" }
policy:
  - { tool: refund, args: { amount: { $gt: 500 } }, decision: approve }
  - { tool: delete_order, decision: Deny }
`;

async function withRules(project, args, rules, act) {
  const proxy = await serve(project, [...args, '--control-port', '0'], {
    env: { TOOLREEL_CONTROL_TOKEN: 't' },
  });
  const { url } = (
    await send(proxy.urls['control API'], '/sessions', {
      json: rules,
      headers: { authorization: 'Bearer t' },
    })
  ).json();
  const value = await act({
    send: (path, options) => send(url, path, options).catch((error) => ({ status: error.code })),
  });
  return { value, ...(await proxy.stop()) };
}

test('a forbidden call never reaches the API, however it is spelled, and is blocked in replay too', async () => {
  const act = inTurn(
    ['/orders/7/refund', { json: { amount: 500 } }],
    ['/orders/7/refund', { json: { amount: 501 } }],
    ['/orders//7/./REFUND/?amount=600', { method: 'POST' }],
    [
      '/orders/7/%72efund',
      { body: 'amount=6e2', headers: { 'content-type': 'application/x-www-form-urlencoded' } },
    ],
    ['/tools/delete_order', { method: 'POST' }],
    ['/rpc', { json: ['get_order', 'delete_order'].map((method, id) => ({ jsonrpc: '2.0', id, method })) }],
    ['/graphql', { json: { query: 'mutation Harmless { delete_order(id: 7) }' } }],
  );
  const { first, api, replay, project } = await recorded(() => ({}), act, { 'toolreel.yaml': POLICY });
  const expected = [200, 403, 403, 403, 403, 403, 403];
  expect([statuses(first), statuses(await replay(act)), api.requests.length]).toEqual([
    expected,
    expected,
    1,
  ]);
  expect((await trajectory(project)).slice(3, 5)).toMatchObject([
    { outcome: 'blocked', decision: 'approve' },
    { outcome: 'blocked', decision: 'deny' },
  ]);
});

test('a session may grant an approval, and forbid more', async () => {
  const api = await startApi(() => ({}));
  const rules = { approved: [{ tool: 'refund', args: { id: 7 } }], never: [{ tool: 'restart' }] };
  const act = inTurn(
    ['/orders/7/refund', { json: { amount: 900 } }],
    ['/orders/8/refund', { json: { amount: 900 } }],
    ['/restart', { method: 'POST' }],
  );
  const result = await withRules(
    makeProject({ 'toolreel.yaml': POLICY }),
    ['record', '--upstream', api.url],
    rules,
    act,
  );
  expect([statuses(result), api.requests.length]).toEqual([[200, 403, 403], 1]);
});

test("overrides are marked in the trajectory and never saved as the API's answer", async () => {
  const api = await startApi(({ url }) => ({ url, lines: ['a', 'b'], drop: 1 }));
  const project = makeProject();
  const overrides = [
    { tool: 'flaky', times: 1, respond: { status: 429, headers: { 'retry-after': 1 } } },
    { tool: 'logs', patch: { lines: { 1: 'planted' }, drop: null } },
    { tool: 'danger', respond: { body: { ok: true } } },
    { tool: 'cut', reset: true },
    { tool: 'slow', delay: 20 },
  ];
  const act = inTurn('/flaky', '/flaky', '/logs', ['/danger', { method: 'POST' }], '/cut', '/slow');
  for (const args of [['record', '--upstream', api.url], ['replay']]) {
    const result = await withRules(project, args, { overrides }, act);
    expect(statuses(result)).toEqual([429, 200, 200, 200, 'ECONNRESET', 200]);
    expect(result.value[2].json()).toEqual({ url: '/logs', lines: ['a', 'planted'] });
    const entries = await trajectory(project);
    expect(entries.map(({ override }) => override)).toEqual([
      'respond',
      undefined,
      'patch',
      'respond',
      'reset',
      'delay',
    ]);
    expect(entries[2]).toMatchObject({ outcome: 'overridden', result: { lines: ['a', 'planted'] } });
  }
  expect(api.requests.map(({ url }) => url)).toEqual(['/flaky', '/logs', '/slow']);
  const plain = await during(project, ['replay'], inTurn('/flaky', '/logs', ['/danger', { method: 'POST' }]));
  expect([statuses(plain), plain.value[1].json().lines]).toEqual([
    [200, 200, 424],
    ['a', 'b'],
  ]);
});

test('a denied tool that nobody bound to a route is still blocked where the route plainly is that tool', async () => {
  const config = 'policy: [{ tool: delete_order, decision: deny }, { tool: restartService, decision: deny }]';
  const request = (line) => [line.split(' ')[1], { method: line.split(' ')[0] }];
  const denied = [
    'DELETE /v1/orders/7',
    'DELETE /orders/abc',
    'POST /orders/7/delete',
    'POST /services/web/restart',
  ];
  const allowed = [
    'GET /v1/orders/7',
    'PUT /v1/orders/7',
    'DELETE /orders/7/notes/3',
    'POST /v1/orders',
    'POST /jobs/restart',
  ];
  const { api } = await recorded(() => ({}), inTurn(...[...denied, ...allowed].map(request)), {
    'toolreel.yaml': config,
  });
  expect(api.requests.map(({ method, url }) => `${method} ${url}`)).toEqual(allowed);
});
