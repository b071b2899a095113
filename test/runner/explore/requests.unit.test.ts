import { expect, test } from 'vitest';
import { manifestFromOpenApi } from '../../../src/project/manifest/openapi.js';
import { ModelNames } from '../../../src/runner/explore/model-names.js';
import { plannedCallOf } from '../../../src/runner/explore/planned-calls.js';
import { RequestBuilder } from '../../../src/runner/explore/requests.js';
import { Resolver } from '../../../src/traffic/calls/resolver.js';

const CALLER = ['authorization', 'Bearer TOOLREEL_REDACTED_authorization_1'];
const FORM = 'application/x-www-form-urlencoded';
const KEY = 'TOOLREEL_REDACTED_api_key_1';
const query = (id) => ({ query: 'query Order($id: ID!) { order(id: $id) { status } }', variables: { id } });
const rpc = (method, params) => ({ jsonrpc: '2.0', id: 4, method, params });

function api(tools = {}, manifest = undefined) {
  const upstream = {
    name: 'api',
    kind: 'http',
    manifest,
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

const inQuery = (name, more = {}) => ({ parameters: [{ name, in: 'query', schema: {}, ...more }] });
const withBody = (type) => ({
  requestBody: { content: { [type]: { schema: { properties: { text: {} } } } } },
});
const JSON_BODY = withBody('application/json');

test.each([
  [
    'a query beside a body',
    { ...inQuery('mail'), ...JSON_BODY },
    { mail: 'no', text: 'x' },
    ['POST /v1/a?mail=no', { text: 'x' }],
  ],
  ['a write with only a query', inQuery('state'), { state: 'on' }, ['PUT /v1/a?state=on']],
  ['a form', withBody(FORM), { text: 'x' }, ['POST /v1/a', 'text=x', FORM]],
  ['a DELETE with a body', JSON_BODY, { text: 'x' }, ['DELETE /v1/a', { text: 'x' }]],
  [
    'a list with commas',
    inQuery('ids', { explode: false, schema: { type: 'array' } }),
    { ids: ['1', '2'] },
    ['GET /v1/a?ids=1,2'],
  ],
] as [string, object, object, [string]][])(
  'a tool that no take has is sent as its OpenAPI says: %s',
  (_name, operation, args, wanted) => {
    const method = wanted[0].split(' ')[0].toLowerCase();
    const paths = { '/a': { [method]: { operationId: 'a', ...operation } } };
    const { call, build } = api({}, manifestFromOpenApi({ paths } as never));
    expect(build(call('GET /v1/ping'), { tool: 'a', args })?.key).toBe(call(...wanted).key);
  },
);

test("a request goes by the model's name for its tool, with its own values", () => {
  const { call } = api();
  const names = new ModelNames();
  names.learn(call('GET /v1/orders/7'), { aliases: [{ tool: 'look_up', args: { ref: 7 }, isPeer: true }] });
  expect(names.of(call('GET /v1/orders/8'))).toMatchObject([{ tool: 'look_up', args: { ref: '8' } }]);
  expect(names.of(call('GET /v1/users/8'))).toEqual([]);
});
