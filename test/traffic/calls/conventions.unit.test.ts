import { expect, test } from 'vitest';
import { argsChecker } from '../../../src/project/manifest/check-args.js';
import { manifestFromOpenApi } from '../../../src/project/manifest/openapi.js';
import { isForbidden } from '../../../src/project/rules/policy.js';
import { resolving } from '../../support/calls.js';

const call = resolving();
const model = resolving({}, { kind: 'model' });
const target = (name, json = {}) =>
  call('POST /', { headers: { 'X-Amz-Target': `DynamoDB_20120810.${name}` }, json });
const query = (name) => call('POST /', { form: `Action=${name}&Version=2011-06-15&Id=7` });

test('an AWS operation is the tool, and says whether it reads', () => {
  const calls = [
    target('BatchGetItem'),
    target('Query'),
    target('PutItem'),
    query('DescribeStacks'),
    query('ReceiveMessage'),
  ];
  expect(calls.map(({ tool, effect }) => `${tool} ${effect}`)).toEqual([
    'BatchGetItem read',
    'Query read',
    'PutItem write',
    'DescribeStacks read',
    'ReceiveMessage write',
  ]);
  const configured = resolving({ Scan: { ignore: ['Limit'] } });
  expect(
    configured('POST /', { headers: { 'X-Amz-Target': 'a.Scan' }, json: { Limit: 1 } }).loosened,
  ).toHaveLength(1);
  expect(query('DeleteQueue').args).toEqual({ Id: '7' });
});

test.each([
  ['/api/v1/query_range', { form: 'query=up&start=1&end=2&step=1' }, 'read'],
  ['/prom/api/v1/series', { form: 'match[]=up' }, 'read'],
  ['/api/v1/labels', { json: { name: 'bug' } }, 'write'],
  ['/api/v1/labels', { form: 'name=bug' }, 'write'],
  ['/api/v1/query', { form: 'query=DELETE+FROM+orders' }, 'write'],
  ['/o/r.git/git-upload-pack', {}, 'read'],
  ['/o/r.git/git-receive-pack', {}, 'write'],
  ['/api/conversations.history', {}, 'read'],
  ['/api/users.info', {}, 'read'],
  ['/api/conversations.open', {}, 'write'],
  ['/api/files.getUploadURLExternal', {}, 'write'],
  ['/logs/_msearch', {}, 'read'],
  ['/logs/_count', {}, 'read'],
  ['/logs/_delete_by_query', {}, 'write'],
  ['/indexes/docs/search', {}, 'read'],
  ['/multi-search', {}, 'read'],
  ['/bucket/search?uploads', {}, 'write'],
])('POST %s %j is a %s', (path, request, effect) =>
  expect(call(`POST ${path}`, request).effect).toBe(effect),
);

const packet = (line) => (line.length + 4).toString(16).padStart(4, '0') + line;
const chunked = (noise, content) => ({
  headers: { 'x-amz-decoded-content-length': '1', 'x-amz-trailer': noise },
  body: `1;chunk-signature=${noise}\r\n${content}\r\n0;chunk-signature=${noise}\r\n\r\n`,
});
const chat = (id, order) => ({
  metadata: { run: id },
  messages: [
    { role: 'assistant', tool_calls: [1, 2].map((n) => ({ id: id + n, function: { name: `tool${n}` } })) },
    { role: 'tool', tool_call_id: id + order, content: 'ok' },
  ],
});
const blocks = (id, order) => ({
  messages: [
    { role: 'assistant', content: [{ type: 'tool_use', id, input: { id: order } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: id }] },
  ],
});

test.each([
  ['a presigned URL', (noise, key) => call(`GET /b/${key}?X-Amz-Date=${noise}&X-Amz-Signature=${noise}`)],
  [
    'an older one',
    (noise, key) => call(`GET /b/${key}?AWSAccessKeyId=a&Expires=${noise}&Signature=${noise}`),
  ],
  ['a checksum', (noise, body) => call('PUT /b/k', { headers: { 'x-amz-checksum-crc32': noise }, body })],
  ['aws-chunked', (noise, content) => call('PUT /b/k', chunked(noise, content))],
  ['a client token', (ClientRequestToken, id) => target('TransactWriteItems', { ClientRequestToken, id })],
  [
    'OAuth 1',
    (noise, q) =>
      call(`GET /a?q=${q}&oauth_nonce=${noise}&oauth_timestamp=${noise}&oauth_signature=${noise}`),
  ],
  [
    'kubectl',
    (noise, pod) =>
      call(`GET /api/v1/pods/${pod}?watch=true&timeoutSeconds=${noise}`, {
        headers: { 'Kubectl-Session': noise },
      }),
  ],
  [
    "git's version",
    (noise, want) =>
      call('POST /r/git-upload-pack', {
        body: `${packet(`agent=git/${noise}\n`)}0001${packet(`want ${want}\n`)}0000`,
      }),
  ],
  ["OpenAI's call ids", (id, order) => model('POST /v1/chat/completions', { json: chat(id, order) })],
  ["Anthropic's call ids", (id, order) => model('POST /v1/messages', { json: blocks(id, order) })],
])('the noise of %s is out of the key, and the rest is in it', (_name, send) => {
  expect(send('bb', '1').key).toBe(send('a', '1').key);
  expect(send('a', '2').key).not.toBe(send('a', '1').key);
});

test('the same names count where they are no noise', () => {
  const output = (call_id) => ({ json: { input: [{ type: 'function_call_output', call_id }] } });
  expect(model('POST /v1/responses', output('a')).key).not.toBe(model('POST /v1/responses', output('b')).key);
  expect(call('POST /a', { json: { metadata: 1 } }).key).not.toBe(
    call('POST /a', { json: { metadata: 2 } }).key,
  );
  expect(call('GET /a?Expires=1').key).not.toBe(call('GET /a?Expires=2').key);
});

const object = (properties) => ({ type: 'object', properties, additionalProperties: false });
const orEmpty = (schema) => ({ anyOf: [schema, { type: 'string', enum: [''] }] });
const schema = object({
  metadata: orEmpty({ type: 'object', additionalProperties: { type: 'string' } }),
  items: {
    type: 'array',
    items: object({ price: { type: 'string' }, quantity: orEmpty({ type: 'integer' }) }),
  },
  expand: { type: 'array', items: { type: 'string' } },
  'page[size]': { type: 'integer' },
});
const requestBody = { content: { 'application/x-www-form-urlencoded': { schema } } };
const manifest = manifestFromOpenApi({
  paths: { '/subscriptions': { post: { operationId: 'subscribe', requestBody } } },
});

test('a bracketed form is nested args of the declared types, which pass the schema and meet rules', () => {
  const form = 'metadata[order]=7&items[0][price]=p&items[0][quantity]=2&expand[]=customer&page[size]=5';
  const sent = resolving({}, { manifest })('POST /subscriptions', { form });
  expect(sent.args).toEqual({
    metadata: { order: '7' },
    items: [{ price: 'p', quantity: 2 }],
    expand: ['customer'],
    'page[size]': 5,
  });
  expect(argsChecker(manifest)('subscribe', sent.args)).toEqual([]);
  for (const args of [{ metadata: { order: 7 } }, { 'metadata[order]': 7 }])
    expect(isForbidden(sent, { policy: [{ tool: 'subscribe', args, decision: 'deny' }] })).toBe(true);
});

test.each(['metadata.run', 'metadata[run]', 'metadata'])('ignore: [%s] reaches a bracketed field', (name) => {
  const loose = resolving({}, { ignore: [name] });
  expect(loose('GET /a?metadata[run]=1').key).toBe(loose('GET /a?metadata%5Brun%5D=2').key);
});

test('nesting never makes two queries one', () => {
  const queries = [
    'a=1',
    'a[]=1',
    'a[1]=1',
    'a[2]=1',
    'a=1&a=2',
    'a[]=1&a[]=2',
    'a=1&a[b]=2',
    'a[b]=2',
    'a[__proto__]=1',
    'a[__proto__]=2',
  ];
  expect(new Set(queries.map((text) => call(`GET /a?${text}`).key)).size).toBe(queries.length);
});

test.each([{ headers: { 'X-Op': 'wipe' } }, { 'headers.x-op': 'wipe' }, { 'X-Op': { $regex: '^wi' } }])(
  'when: %j picks by a header',
  (when) => {
    const picking = resolving({ wipe: { http: 'POST /rpc', when } });
    expect(['wipe', 'keep'].map((op) => picking('POST /rpc', { headers: { 'x-op': op } }).tool)).toEqual([
      'wipe',
      'POST /rpc',
    ]);
  },
);
