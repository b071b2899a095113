import { expect, test } from 'vitest';
import { plannedCallOf } from '../../../src/runner/explore/planned-calls.js';
import { RequestBuilder } from '../../../src/runner/explore/requests.js';
import { Resolver } from '../../../src/traffic/calls/resolver.js';

const CALLER = ['authorization', 'Bearer TOOLREEL_REDACTED_authorization_1'];
const FORM = 'application/x-www-form-urlencoded';
const KEY = 'TOOLREEL_REDACTED_api_key_1';
const query = (id) => ({ query: 'query Order($id: ID!) { order(id: $id) { status } }', variables: { id } });
const rpc = (method, params) => ({ jsonrpc: '2.0', id: 4, method, params });

function api(tools = {}, kind = 'http') {
  const upstream = {
    name: 'api',
    kind,
    origin: 'http://api.test',
    basePath: '/v1',
    liveInReplay: false,
    ignore: [],
  };
  const resolver = new Resolver(upstream as never, tools);
  const call = (line, body = undefined, type = 'application/json') => {
    const [method, target] = line.split(' ');
    const headers = [CALLER, ...(body === undefined ? [] : [['content-type', type]])] as [string, string][];
    return resolver.resolve({
      method,
      target,
      headers,
      body: Buffer.from(typeof body === 'object' ? JSON.stringify(body) : (body ?? '')),
    });
  };
  const build = (example, planned) =>
    new RequestBuilder(new Map([['api', resolver]]), tools, [example]).build({ upstream: 'api', ...planned });
  return { call, build };
}

const BOUND = {
  get_order: { http: 'GET /orders/{id}' },
  refund: { http: 'POST /orders/{id}/refund' },
  charge: { http: 'POST /charges' },
};

test.each([
  ['a path with no manifest', {}, ['GET /v1/orders/7?expand=items'], ['GET /v1/orders/8?expand=items']],
  [
    'a binding that no take has',
    BOUND,
    ['GET /v1/orders/7'],
    ['POST /v1/orders/a%2Fb%20c/refund', { amount: 5 }],
  ],
  ['a write with no body', BOUND, ['GET /v1/orders/7'], ['POST /v1/orders/7/refund']],
  [
    'forms, as the other writes send',
    BOUND,
    ['POST /v1/charges', 'amount=1', FORM],
    ['POST /v1/orders/7/refund', 'amount=5&meta[why]=a+b', FORM],
  ],
  [
    'a name at the end of the path',
    { get_user: {}, list_plans: {} },
    ['POST /v1/tools/get_user', { id: 1 }],
    ['POST /v1/tools/list_plans', {}],
  ],
  [
    'one URL for all tools',
    { a: { when: { op: 'a' } }, b: { when: { op: 'b' } } },
    ['POST /v1/do', { op: 'a' }],
    ['POST /v1/do', { op: 'b', id: 2 }],
  ],
  ['GraphQL', { Order: {} }, ['POST /v1/graphql', query('7')], ['POST /v1/graphql', query('8')]],
  [
    'JSON-RPC',
    {},
    ['POST /v1/rpc', rpc('get_block', { number: 4 })],
    ['POST /v1/rpc', rpc('get_block', { number: 5 })],
  ],
  [
    'MCP',
    {},
    ['POST /v1/mcp', rpc('tools/call', { name: 'a', arguments: {} })],
    ['POST /v1/mcp', rpc('tools/call', { name: 'b', arguments: { x: [1] } })],
  ],
] as [string, object, [string], [string]][])(
  "a built request has the key of the agent's own: %s",
  (_name, tools, recorded, wanted) => {
    const { call, build } = api(tools);
    expect(build(call(...recorded), plannedCallOf(call(...wanted)))?.key).toBe(call(...wanted).key);
  },
);

test('a credential in the query goes along to a tool that no take has', () => {
  const { call, build } = api(BOUND);
  const built = build(call(`GET /v1/orders/7?api_key=${KEY}`), {
    tool: 'refund',
    args: { id: 7, amount: 5 },
  });
  expect(built.key).toBe(call(`POST /v1/orders/7/refund?api_key=${KEY}`, { amount: 5 }).key);
});

test.each([{}, { id: '..' }, { id: '' }, { id: 'search' }])(
  'no request is made that a server would read as another call: %j',
  (args) => {
    const { call, build } = api({ ...BOUND, search: { http: 'GET /orders/search' } });
    expect(build(call('GET /v1/orders/7'), { tool: 'get_order', args })).toBeUndefined();
  },
);
