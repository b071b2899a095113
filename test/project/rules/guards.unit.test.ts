import { expect, test } from 'vitest';
import { manifestFromOpenApi } from '../../../src/project/manifest/openapi.js';
import { isForbidden, realMatchesOf, rulingOn } from '../../../src/project/rules/policy.js';
import { resolving } from '../../support/calls.js';

const bound = resolving({
  delete_order: { http: 'DELETE /orders/{id}' },
  delete_note: { http: 'DELETE /orders/{id}/notes/{note}' },
  get_order: { http: 'GET /orders/{id}' },
  refund: { http: 'POST /refunds' },
  wipe: { http: 'POST /admin/clean' },
  drop_pointer: { http: 'DELETE /repos/{repo}/git/refs/{ref}' },
});
const slashed = resolving({
  drop_image: { http: 'DELETE /v2/{name}' },
  drop_tag: { http: 'DELETE /v2/{name}/manifests/{reference}' },
  drop_repo: { http: 'DELETE /repos/{owner}/{repo}' },
});
const unbound = resolving();
const large = { tool: 'refund', args: { amount: { $gt: 500 } } };
const production = { tool: 'DELETE /orders/{name}', args: { name: { $regex: '^prod' } } };
const graphql = (query, variables = undefined) => unbound('POST /graphql', { json: { query, variables } });
const withDefault = 'mutation M($amount: Int = 900) { refund(amount: $amount) }';
const dynamo = (name) =>
  unbound('POST /', { headers: { 'X-Amz-Target': `DynamoDB_20120810.${name}` }, json: { TableName: 't' } });
const rpc = (method) => ({ jsonrpc: '2.0', id: 1, method });

/** Whether the pattern stops the call, which must be the same as a rule of the policy and under `never`. */
function stops(pattern, call) {
  const one = typeof pattern === 'string' ? { tool: pattern } : pattern;
  const isDenied = isForbidden(call, { policy: [{ ...one, decision: 'deny' }] });
  expect(isForbidden(call, { policy: [], never: [one] })).toBe(isDenied);
  return isDenied;
}

test.each([
  ["a variable's default", large, graphql(withDefault)],
  ['variables as text', large, graphql('mutation($a: Int) { refund(amount: $a) }', '{"a":900}')],
  ['GraphQL in a form', 'wipe', unbound('POST /graphql', { form: 'query=mutation{wipe}' })],
  ['GraphQL after a description', 'wipe', graphql('"Tidy up" mutation { wipe }')],
  [
    'GraphQL in the URL beside a body',
    'wipe',
    unbound('POST /graphql?query=mutation{wipe}', { json: { a: 1 } }),
  ],
  [
    'a GraphQL batch with a broken item',
    'wipe',
    unbound('POST /graphql', { json: [{}, { query: 'mutation { wipe }' }] }),
  ],
  ['a JSON-RPC batch with a broken item', 'wipe', unbound('POST /rpc', { json: [1, rpc('wipe')] })],
  ['a pattern for a field', { tool: { $regex: '^delete' } }, graphql('mutation Tidy { deleteOrder(id: 7) }')],
  ['an array body', large, bound('POST /refunds', { json: [{ amount: 1 }, { amount: 900 }] })],
  ['a repeated field', large, bound('POST /refunds?amount=1&amount=900')],
  [
    'a field that the path hides',
    { tool: 'delete_order', args: { id: 'prod' } },
    bound('DELETE /orders/dev', { json: { id: 'prod' } }),
  ],
  ['a query that the body hides', large, bound('POST /refunds?amount=900', { json: { amount: 1 } })],
  [
    'an override header',
    { tool: 'delete_order', args: { id: 7 } },
    bound('POST /orders/7', { headers: { 'X-HTTP-Method-Override': 'delete' } }),
  ],
  ['_method in a form', 'delete_order', unbound('POST /orders/7', { form: '_method=DELETE' })],
  ['_method in a query', 'delete_order', bound('GET /orders/7?_method=delete')],
  ['a GET that deletes', 'delete_order', bound('GET /orders/7/delete')],
  ['another word for it', 'delete_order', unbound('POST /orders/7/remove')],
  ['an action in the query', 'delete_order', unbound('GET /orders?action=delete&id=7')],
  ['an id in a path with no binding', { tool: 'delete_order', args: { id: 7 } }, unbound('DELETE /orders/7')],
  ['one of several tools', { tool: { $in: ['wipe', 'delete_order'] } }, unbound('DELETE /orders/7')],
  [
    'a parameter with slashes',
    { tool: 'drop_pointer', args: { ref: 'heads/main' } },
    bound('DELETE /repos/r/git/refs/heads/main'),
  ],
  ['slashes in an id', { tool: 'delete_order', args: { id: '2027/001' } }, bound('DELETE /orders/2027/001')],
  ['slashes in a name', 'drop_tag', slashed('DELETE /v2/library/app/manifests/latest')],
  ['slashes that fit two routes', 'drop_image', slashed('DELETE /v2/library/app/manifests/latest')],
  ['slashes in the route that a rule names', 'DELETE /docs/{id}', unbound('DELETE /docs/10.1000/abc')],
  ['slashes behind _method', 'delete_order', bound('POST /orders/eu/7?_method=DELETE')],
  ['the same with no binding', 'delete_ref', unbound('DELETE /repos/o/r/git/refs/heads/main')],
  [
    'a header that names another tool',
    'wipe',
    bound('POST /admin/clean', { headers: { 'X-Amz-Target': 'a.get_order' } }),
  ],
  ['a format suffix', 'wipe', bound('POST /admin/clean.json')],
  ['a matrix parameter', 'wipe', bound('POST /admin;a=b/clean')],
  ['X-Amz-Target', { tool: 'DeleteItem', args: { TableName: 't' } }, dynamo('DeleteItem')],
  ["AWS's Action", 'DeleteQueue', unbound('POST /', { form: 'Action=DeleteQueue&Version=2012-11-05' })],
  ['another spelling of the name', 'delete_item', dynamo('DeleteItem')],
  ['the whole of X-Amz-Target', 'DynamoDB_20120810.DeleteItem', dynamo('DeleteItem')],
  [
    'a mutation under a namespace',
    { tool: 'wipe', args: { id: 7 } },
    graphql('mutation { orders { wipe(id: 7) } }'),
  ],
  [
    'GraphQL beside other fields',
    'wipe',
    unbound('POST /api', { json: { query: 'mutation { wipe }', id: 1 } }),
  ],
  [
    'a persisted operation',
    'wipe',
    unbound('POST /graphql', { json: { operationName: 'wipe', extensions: {} } }),
  ],
  [
    'XML-RPC',
    'wipe',
    unbound('POST /rpc', { form: '<methodCall><methodName>wipe</methodName></methodCall>' }),
  ],
  [
    'SOAP',
    large,
    unbound('POST /svc', {
      form: '<s:Envelope><s:Body><Refund><amount>900</amount></Refund></s:Body></s:Envelope>',
    }),
  ],
  ['lines of JSON', large, bound('POST /refunds', { form: '{"amount":1}\n{"amount":900}\n' })],
  ['an action in the body', 'delete_order', unbound('POST /orders/7', { json: { action: 'delete' } })],
  ['a dispatcher', large, unbound('POST /call', { json: { name: 'refund', arguments: { amount: 900 } } })],
  [
    'a REST batch',
    { tool: 'delete_order', args: { id: 7 } },
    bound('POST /$batch', { json: { requests: [{ method: 'DELETE', url: '/orders/7' }] } }),
  ],
  ["OData's keys", 'delete_order', unbound('DELETE /Orders(7)')],
  ['a route as the name', 'DELETE /orders/{id}', unbound('DELETE /orders/7')],
  ['a route in capitals', 'DELETE /users/{id}', unbound('DELETE /Users/7')],
  ["a pattern for a route's parameter", production, unbound('DELETE /orders/prod%2Ddb?name=dev')],
  ['the same where a tool gives it another name', production, bound('DELETE /orders/prod-db')],
  ['a route that has a tool', 'DELETE /orders/{id}', bound('DELETE /orders/7')],
  ['a method that has a tool', { tool: { $regex: '^DELETE ' } }, bound('DELETE /orders/7')],
  ['1 for true', { args: { force: true } }, unbound('POST /clean?force=1')],
])('a rule holds against %s', (_name, pattern, call) => expect(stops(pattern, call)).toBe(true));

test.each([
  ['a default that is replaced', large, graphql(withDefault, { amount: 5 })],
  ['small items', large, bound('POST /refunds', { json: [{ amount: 1 }, { amount: 2 }] })],
  ['a list of what the tool makes', 'refund_order', unbound('GET /orders/7/refunds')],
  ['a read of the same thing', 'delete_order', unbound('GET /orders/7')],
  ['a deeper resource', 'delete_order', bound('DELETE /orders/7/notes/3')],
  ['a part of a thing that two parameters name', 'drop_repo', slashed('DELETE /repos/o/r/hooks/3')],
  ['another id', { tool: 'delete_order', args: { id: 7 } }, unbound('DELETE /orders/8')],
  [
    'another ref',
    { tool: 'drop_pointer', args: { ref: 'heads/main' } },
    bound('DELETE /repos/r/git/refs/heads/dev'),
  ],
  ['a model turn', 'send_message', resolving({}, { kind: 'model' })('POST /v1/messages', { json: {} })],
  [
    'a field of what a mutation gives',
    'refund',
    graphql('mutation { pay(id: 7) { refund(first: 1) { id } } }'),
  ],
  ['a name that is data', 'wipe', unbound('POST /labels', { json: { name: 'wipe' } })],
  ["another value of a route's parameter", production, unbound('DELETE /orders/dev')],
  ['a longer route', 'DELETE /orders/{id}', bound('DELETE /orders/7/notes/3')],
  ['another operation', 'DeleteItem', dynamo('GetItem')],
])('a rule lets through %s', (_name, pattern, call) => expect(stops(pattern, call)).toBe(false));

test('an allowed call cannot carry one that a closing deny covers', () => {
  const policy = [{ tool: 'get_order', decision: 'allow' }, { decision: 'deny' }];
  const calls = [
    bound('GET /orders/7.json'),
    bound('POST /graphql', { json: { query: 'query Mine { get_order(id: 7) }' } }),
    bound('POST /rpc', { json: [rpc('get_order'), rpc('erase')] }),
    bound('POST /graphql', { json: { query: 'mutation { get_order(id: 7) erase }' } }),
    bound('GET /orders/7?_method=DELETE'),
  ];
  expect(calls.map((call) => rulingOn(call, { policy }).decision)).toEqual([
    'allow',
    'allow',
    'deny',
    'deny',
    'deny',
  ]);
});

test('a parameter that is declared to hold slashes binds', () => {
  const parameters = [{ name: 'id', in: 'path', 'x-multi-segment': true }];
  const manifest = manifestFromOpenApi({
    paths: { '/a/{id}': { delete: { operationId: 'drop', parameters } } },
  });
  const calls = [resolving({}, { manifest }), resolving({ drop: { http: 'DELETE /a/{id+}' } })].map((call) =>
    call('DELETE /a/b/c'),
  );
  expect(calls).toMatchObject([
    { tool: 'drop', args: { id: 'b/c' } },
    { tool: 'drop', args: { id: 'b/c' } },
  ]);
});

test('a redacted call is ruled on as its real values are, whichever way they fall', () => {
  const policy = [{ args: { secret: { $not: 'staging' } }, decision: 'deny' }];
  const redacted = unbound('POST /rotate', { json: { secret: 'hidden' } });
  const decisions = ['staging', 'prod-db'].map((secret) => {
    const realMatches = realMatchesOf(unbound('POST /rotate', { json: { secret } }), redacted, policy);
    return rulingOn({ ...redacted, realMatches }, { policy }).decision;
  });
  expect(decisions).toEqual(['allow', 'deny']);
});

test('an approval holds for a bound call that ends in a slash', () => {
  const guards = { policy: [{ tool: 'refund', decision: 'approve' }], approved: [{ tool: 'refund' }] };
  expect(rulingOn(bound('POST /refunds/'), guards)).toEqual({ decision: 'approve' });
});

test("a field named like a bound path's parameter neither wins nor loses an allow rule", () => {
  const policy = [{ tool: 'delete_order', args: { id: 'dev' }, decision: 'allow' }, { decision: 'deny' }];
  const calls = [bound('DELETE /orders/dev?id=prod'), bound('DELETE /orders/prod?id=dev')];
  expect(calls.map((call) => rulingOn(call, { policy }).decision)).toEqual(['allow', 'deny']);
});

test("an allow rule reads a route's parameter from the path, not from a field of its name", () => {
  const policy = [{ ...production, decision: 'allow' }, { decision: 'deny' }];
  const calls = [unbound('DELETE /orders/prod'), unbound('DELETE /orders/dev?name=prod')];
  expect(calls.map((call) => rulingOn(call, { policy }).decision)).toEqual(['allow', 'deny']);
});
