import { expect, test } from 'vitest';
import { isForbidden } from '../../../src/project/rules/policy.js';
import { withOtherReadings } from '../../../src/traffic/calls/other-readings.js';
import { resolving } from '../../support/calls.js';

const bound = resolving({
  delete_order: { http: 'DELETE /orders/{id}' },
  delete_orders: { http: 'DELETE /orders' },
  update_order: { http: 'PATCH /orders/{id}' },
  get_order: { http: 'GET /orders/{id}' },
  refund: { http: 'POST /refunds' },
  delete_doc: { http: 'DELETE /docs/{id}' },
  delete_notes: { http: 'DELETE /orders/{id}/notes' },
  set_status: { http: 'PATCH /orders/{id}/status' },
  drop_project: { http: 'DELETE /projects/{group}/{project}' },
  drop_blob: { http: 'DELETE /blobs/{id+}' },
  unlock_file: { http: 'DELETE /files/{id}/lock' },
  'DELETE /docs/{id}/comments/{comment}': {},
  'DELETE /orders/{id}/x': { http: 'DELETE /orders/{id}/x' },
  search: { readOnly: true },
  publish_doc: { http: 'POST /docs/{id}/publish' },
});
const unbound = resolving();
const large = { tool: 'refund', args: { amount: { $gt: 500 } } };
const seventh = (tool) => ({ tool, args: { id: 7 } });
const typed = (type, body) => ({ headers: { 'content-type': type }, body });
const graphql = (query, variables = undefined) => ({ json: { query, variables } });
const rpc = (method, params) => ({ json: { jsonrpc: '2.0', id: 1, method, params } });

function isStopped(policy, resolve, line, message = undefined) {
  const call = resolve(line, message);
  return isForbidden(withOtherReadings(call, call, resolve.resolver, policy), { policy });
}

const denying = (pattern) => [{ ...(pattern.tool ? pattern : { tool: pattern }), decision: 'deny' }];

test.each([
  ['the first of two keys', large, bound, 'POST /refunds', { body: '{"amount":900,"amount":1}' }],
  ['one of three keys', large, bound, 'POST /refunds', { body: '{"amount":1,"amount":900,"amount":1}' }],
  ['an escaped twin', large, bound, 'POST /refunds', { body: '{"amount":900,"\\u0061mount" :1}' }],
  ['a twin in capitals', large, bound, 'POST /refunds', { json: { amount: 1, Amount: 900 } }],
  ['twins in an item', large, bound, 'POST /refunds', { body: '[{"amount":900,"amount":1}]' }],
  [
    'twin objects that a server merges',
    { tool: 'refund', args: { to: { bank: 'x', land: 'y' } } },
    bound,
    'POST /refunds',
    { body: '{"to":{"bank":"x"},"to":{"land":"y"}}' },
  ],
  [
    'two methods',
    'wipe',
    unbound,
    'POST /rpc',
    { body: '{"jsonrpc":"2.0","method":"wipe","method":"ping"}' },
  ],
  ['two queries', 'wipe', unbound, 'POST /graphql', { body: '{"query":"mutation{wipe}","query":"{a}"}' }],
  ['JSON with a comma too many', large, bound, 'POST /refunds', { body: '{\n"amount":900,\n}' }],
  [
    'JSON in Latin-1',
    large,
    bound,
    'POST /refunds',
    { body: Buffer.from('{"amount":900,"a":"é"}', 'latin1') },
  ],
  ['JSON in UTF-16', large, bound, 'POST /refunds', { body: Buffer.from('{"amount":900}', 'utf16le') }],
  ['a form with no type', large, bound, 'POST /refunds', { body: 'order=7&amount=900' }],
  ['a form sent as text', large, bound, 'POST /refunds', typed('text/plain', 'amount=900\n')],
  ['a form sent as JSON', large, bound, 'POST /refunds', typed('application/json', 'amount=900')],
  ['_method in such a form', 'delete_order', bound, 'POST /orders/7', { body: '_method=DELETE' }],
  ['an Action in such a form', 'RunInstances', unbound, 'POST /', { body: 'Action=RunInstances' }],
  ['bare ids', seventh('delete_orders'), bound, 'DELETE /orders', { json: [6, 7] }],
  [
    'bare ids, by a rule on a list',
    { tool: 'delete_orders', args: { ids: { $contains: 7 } } },
    bound,
    'DELETE /orders',
    { json: ['6', '7'] },
  ],
  ['one bare value', large, bound, 'POST /refunds', typed('application/json', '900')],
  ['parameters by position', large, unbound, 'POST /rpc', rpc('refund', ['ord_7', 900])],
  ['an Action with no Version', 'RunInstances', unbound, 'GET /?Action=RunInstances'],
  [
    'the same with args',
    { tool: 'GetSecretValue', args: { Name: 'prod' } },
    unbound,
    'POST /123/store?Action=GetSecretValue',
    { form: 'Name=prod' },
  ],
  ['two Actions', 'RunInstances', unbound, 'GET /?Action=RunInstances&Action=ListUsers&Version=2016-11-15'],
  [
    'an Action that the body hides',
    'RunInstances',
    unbound,
    'POST /?Action=RunInstances',
    { form: 'Action=A' },
  ],
  ["a script's action", large, unbound, 'GET /api.php?action=refund&amount=900'],
  [
    'an id in input',
    seventh('deleteOrder'),
    unbound,
    'POST /graphql',
    graphql('mutation{deleteOrder(input:{id:7})}'),
  ],
  [
    'an id in a variable of input',
    seventh('deleteOrder'),
    unbound,
    'POST /graphql',
    graphql('mutation($in: [In]){deleteOrder(input:$in)}', { in: [{ id: 6 }, { id: '7' }] }),
  ],
  ["JSON:API's wrappers", large, bound, 'POST /refunds', { json: { data: { attributes: { amount: 900 } } } }],
  ['a wrapper named after the thing', large, bound, 'POST /refunds', { form: 'refund[amount]=900' }],
  [
    'a choice of args in a wrapper',
    { tool: 'refund', args: { $or: [{ id: 7 }, { id: 8 }] } },
    bound,
    'POST /refunds',
    { json: { input: { id: 8 } } },
  ],
  ['an id that looks like a part', 'delete_order', bound, 'DELETE /orders/7/discount'],
  ['an id after a minted one', 'delete_order', bound, 'DELETE /orders/ord_7/items/3'],
  ['an escaped slash', 'delete_order', bound, 'DELETE /orders/7%2Fnotes'],
  ['an id that ends in the name of a tool', 'delete_order', bound, 'DELETE /orders/7/search'],
  ['the same against a route', 'DELETE /orders/{id}', bound, 'DELETE /orders/7/search'],
  ['an id that fits a route which is no tool', 'delete_order', bound, 'DELETE /orders/7/x'],
  ['slashes in the second of two parameters', 'drop_project', bound, 'DELETE /projects/a/b/c'],
  ['slashes in a HEAD', 'get_order', bound, 'HEAD /orders/7/a'],
  ['a part with no tool, against a route', 'DELETE /orders/{id}', unbound, 'DELETE /orders/7/notes/3'],
  ['an id that a tool takes for two', 'DELETE /projects/{id}', bound, 'DELETE /projects/a/b/'],
  ["a tool's id with slashes, against a route", 'DELETE /blobs/{id}', bound, 'DELETE /blobs/a%20a/b'],
  ['two words with no binding', 'delete_repo', unbound, 'DELETE /repos/acme/tools'],
  ['a year in an id', 'delete_doc', bound, 'DELETE /docs/2024/report'],
  ['a year before a plural', 'delete_doc', bound, 'DELETE /docs/2024/minutes'],
  ['a year in the id of anything', 'delete_order', bound, 'DELETE /orders/2024/report'],
  ['a number in the id of a document', 'delete_doc', bound, 'DELETE /docs/42/report'],
  ['such an id before an action', 'publish_doc', bound, 'POST /docs/2024/report/publish'],
  ['such an id in a route', 'DELETE /docs/{id}', unbound, 'DELETE /docs/2024/report'],
  ['such an id with no binding', 'delete_doc', unbound, 'DELETE /docs/2024/report'],
  [
    'the very id of the rule',
    { tool: 'delete_order', args: { id: '7/notes' } },
    bound,
    'DELETE /orders/7/notes',
  ],
  [
    'the same with no binding',
    { tool: 'delete_order', args: { id: { $in: ['7/notes'] } } },
    unbound,
    'DELETE /orders/7/notes',
  ],
])('a rule holds against %s', (_name, pattern, resolve, line, message = undefined) => {
  expect(isStopped(denying(pattern), resolve, line, message)).toBe(true);
});

test.each([
  ['small twins', large, bound, 'POST /refunds', { body: '{"amount":2,"amount":1}' }],
  ['a key inside a text', large, bound, 'POST /refunds', { json: { amount: 1, note: '"amount":900' } }],
  ['a small untyped form', large, bound, 'POST /refunds', { body: 'amount=5&order=900' }],
  ['prose with an equals sign', large, bound, 'POST /refunds', { body: 'We said amount=900' }],
  ['other bare ids', seventh('delete_orders'), bound, 'DELETE /orders', { json: [6, 77] }],
  ['bare values beside the arg', seventh('update_order'), bound, 'PATCH /orders/8', { json: [7] }],
  ['another Action', 'RunInstances', unbound, 'GET /?Action=DescribeInstances'],
  ['an action as a filter', 'refund', unbound, 'GET /audit?action=refund'],
  ['an action as data', 'refund', unbound, 'POST /audit', { json: { action: 'refund' } }],
  [
    "another thing's id in input",
    seventh('updateOrder'),
    unbound,
    'POST /graphql',
    graphql('mutation{updateOrder(input:{orderId:8,customer:{id:7}})}'),
  ],
  ['a wrapper beside the arg', large, bound, 'POST /refunds', { json: { amount: 5, data: { amount: 900 } } }],
  ["an order's notes", 'delete_order', bound, 'DELETE /orders/2024/notes'],
  ['a part that has a tool, against a route', 'DELETE /orders/{id}', bound, 'DELETE /orders/a/notes'],
  ['the same with a closing slash', 'DELETE /orders/{id}', bound, 'DELETE /orders/a/notes/'],
  ["a file's lock that has a tool", 'delete_file', bound, 'DELETE /files/a/lock/'],
  ['a tool that is named after its route', 'DELETE /docs/{id}', bound, 'DELETE /docs/a/comments/3'],
  ["a repository's hook", 'delete_repo', unbound, 'DELETE /repos/acme/tools/hooks/3'],
  ["a user's sessions", 'delete_user', unbound, 'DELETE /users/ann/sessions'],
  ["an order's discount", 'delete_order', unbound, 'DELETE /orders/7/discount'],
  ["an order's status", 'update_order', bound, 'PATCH /orders/2001/status'],
  ["a document's comment", 'delete_doc', bound, 'DELETE /docs/7/comments/3'],
  ["a document's lock", 'delete_doc', unbound, 'DELETE /docs/7/lock'],
  [
    'another id with a slash',
    { tool: 'delete_doc', args: { id: '2024/report' } },
    bound,
    'DELETE /docs/2024/plan',
  ],
])('a rule lets through %s', (_name, pattern, resolve, line, message = undefined) => {
  expect(isStopped(denying(pattern), resolve, line, message)).toBe(false);
});

test('before a closing deny, each reading of twin keys must be allowed, and an allowed text stays allowed', () => {
  const policy = [
    { tool: 'refund', args: { amount: { $lte: 500 } }, decision: 'allow' },
    { tool: 'refund', args: { body: 'dry=1' }, decision: 'allow' },
    { tool: 'refund', decision: 'deny' },
    { decision: 'deny' },
  ];
  const bodies = ['{"amount":900,"amount":1}', '{"amount":1,"amount":1}', '{"amount":2,"amount":1}', 'dry=1'];
  const stopped = bodies.map((body) => isStopped(policy, bound, 'POST /refunds', { body }));
  expect(stopped).toEqual([true, false, false, false]);
});
