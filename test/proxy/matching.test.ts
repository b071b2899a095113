import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { inTurn, recorded, statuses, texts, trajectory } from '../support/proxy.js';

const echo = ({ method, url, body }) => ({ method, url, body: body.toString('latin1') });
const json = (body, headers = {}) => [
  '/search',
  { body, headers: { 'content-type': 'application/json', ...headers } },
];

test('array order, an extra key and a changed type all miss', async () => {
  const { replay } = await recorded(echo, inTurn(json('{"c":[1,2,3],"n":5}')));
  const result = await replay(
    inTurn(
      json('{"c":[2,1,3],"n":5}'),
      json('{"c":[1,2,3],"n":5,"x":1}'),
      json('{"c":[1,2,3],"n":"5"}'),
      json('{"c":[1,2,3],"n":5}'),
    ),
  );
  expect(statuses(result)).toEqual([424, 424, 424, 200]);
  expect(result.code).toBe(1);
});

test('integers past 2^53 stay apart, and keep their digits in answers and the trajectory', async () => {
  const mirror = ({ body }, response) => response.setHeader('content-type', 'application/json').end(body);
  const { replay, project } = await recorded(mirror, inTurn(json('{"id":9007199254740993}')));
  const result = await replay(inTurn(json('{"id":9007199254740992}'), json('{ "id": 9007199254740993 }')));
  expect(statuses(result)).toEqual([424, 200]);
  expect(texts(result)[1]).toBe('{"id":9007199254740993}');
  expect(result.stderr).toContain('body.id: recorded 9007199254740993, sent 9007199254740992');
  const { stdout } = await project.run(['trajectory', '--json']);
  expect(stdout).toContain('"args":{"id":9007199254740993}');
  expect(stdout).toContain('"result":{"id":9007199254740993}');
});

test('a repeated query key counts with all its values, in order', async () => {
  const { replay } = await recorded(echo, inTurn('/x?id=1&id=2'));
  expect(statuses(await replay(inTurn('/x?id=2', '/x?id=2&id=1', '/x?id=1&id=2')))).toEqual([424, 424, 200]);
});

test('key order, spacing, escapes, number spelling and compression do not matter', async () => {
  const form = (body) => [
    '/find',
    { body, headers: { 'content-type': 'application/x-www-form-urlencoded' } },
  ];
  const { replay } = await recorded(
    echo,
    inTurn('/x?a=1&b=two+words', json('{"a":1,"b":{"c":"é","d":2}}'), form('a=1&b=2')),
  );
  const reordered = '{ "b": {"d": 2.0, "c": "\\u00e9"},\n "a": 1e0 }';
  const result = await replay(
    inTurn(
      '/x?b=two%20words&a=1',
      json(reordered),
      json(gzipSync(reordered), { 'content-encoding': 'gzip' }),
      json(reordered, { 'content-type': 'application/json; charset=UTF-8' }),
      form('b=2&a=1'),
    ),
  );
  expect(statuses(result)).toEqual([200, 200, 200, 200, 200]);
  expect(result.code).toBe(0);
});

test('multipart matches under another boundary, and one changed file byte misses', async () => {
  const upload = (boundary, byte) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="note"\r\n\r\nhello\r\n--${boundary}\r\nContent-Disposition: form-data; name="file"; filename="a.bin"\r\n\r\n`;
    const body = Buffer.concat([
      Buffer.from(head),
      Buffer.from([0xff, byte]),
      Buffer.from(`\r\n--${boundary}--\r\n`),
    ]);
    return ['/upload', { body, headers: { 'content-type': `multipart/form-data; boundary=${boundary}` } }];
  };
  const { replay, project } = await recorded(echo, inTurn(upload('first', 1)));
  expect(statuses(await replay(inTurn(upload('second', 2), upload('second', 1))))).toEqual([424, 200]);
  expect((await trajectory(project))[1].args).toMatchObject({
    note: 'hello',
    file: { filename: 'a.bin', bytes: 2 },
  });
});

test('headers that vary with the client are left out of the key, and all others are in it', async () => {
  const get = (headers) => ['/x', { headers }];
  const noise = (n) => ({
    'user-agent': `client/${n}`,
    'x-stainless-retry-count': n,
    'x-amz-date': `2027010${n}`,
    'idempotency-key': `k${n}`,
    'x-request-id': `r${n}`,
  });
  const { replay } = await recorded(echo, inTurn(get({ ...noise('1'), accept: '*/*', 'x-tenant': 'a' })));
  const result = await replay(
    inTurn(
      get({ ...noise('2'), accept: 'application/json', 'x-tenant': 'a' }),
      get({ 'x-tenant': 'b' }),
      get({}),
      get({ 'x-tenant': 'a', range: 'bytes=0-1' }),
      get({ 'x-tenant': 'a', accept: 'application/vnd.shop.v2+json' }),
    ),
  );
  expect(statuses(result)).toEqual([200, 424, 424, 424, 424]);
});

test('a miss names the volatile field, and the suggested line mends it with no new recording', async () => {
  const { replay, project } = await recorded(
    echo,
    inTurn(json('{"q":"x","nonce":1}'), json('{"q":"other","page":2}')),
  );
  const missed = await replay(inTurn(json('{"q":"x","nonce":2}')));
  const [{ miss }] = await trajectory(project);
  expect(miss).toMatchObject({ reason: 'new', differences: [{ path: 'body.nonce', recorded: 1, sent: 2 }] });
  expect(missed.stderr).toContain(miss.fix);
  expect(missed.value[0].text).not.toMatch(/nonce|nearest/);

  project.write('toolreel.yaml', miss.fix);
  expect(statuses(await replay(inTurn(json('{"q":"x","nonce":2}'), json('{"q":"y","nonce":2}'))))).toEqual([
    200, 424,
  ]);
});

test('a miss on case and spacing suggests normalize', async () => {
  const { replay, project } = await recorded(echo, inTurn('/search?q=red+shoes'));
  await replay(inTurn('/search?q=Red++Shoes+'));
  project.write('toolreel.yaml', (await trajectory(project))[0].miss.fix);
  expect(project.read('toolreel.yaml')).toContain('normalize');
  expect(statuses(await replay(inTurn('/search?q=Red++Shoes+', '/search?q=blue+shoes')))).toEqual([200, 424]);
});

test('a path is forwarded as sent, and %2F is not a slash', async () => {
  const paths = ['/f/a%2Fb', '//twice/../x', '/{a}"b%5C', '/bad%FF?x=%FE'];
  const { replay, api } = await recorded(echo, inTurn(...paths));
  expect(api.requests.map(({ url }) => url)).toEqual(paths);
  expect(statuses(await replay(inTurn(...paths, '/f/a%2fb', '/f/a/b', '/bad%FF?x=%FF')))).toEqual([
    200, 200, 200, 200, 200, 424, 424,
  ]);
});

test('calls resolve to the tool and typed args, and an omitted argument equals its default', async () => {
  const properties = {
    order_id: { type: 'integer' },
    limit: { type: 'integer', default: 10 },
    deep: { type: 'boolean' },
  };
  const files = {
    'tools.json': [
      { name: 'get_order', input_schema: { type: 'object', properties } },
      { name: 'search', input_schema: { type: 'object', properties } },
    ],
    'toolreel.yaml': 'manifest: tools.json\ntools:\n  get_order: { http: "GET /v1/orders/{order_id}" }\n',
  };
  const { replay, project } = await recorded(
    echo,
    inTurn('/v1/orders/7?deep=true', json('{"limit":10}')),
    files,
  );
  const result = await replay(
    inTurn('/v1/orders/7?limit=10&deep=true', json('{}'), json('{"limit":11}'), '/other?a=1'),
  );
  expect(statuses(result)).toEqual([200, 200, 424, 424]);
  expect((await trajectory(project)).map(({ tool, args }) => [tool, args])).toEqual([
    ['get_order', { order_id: 7, limit: 10, deep: true }],
    ['search', {}],
    ['search', { limit: 11 }],
    ['GET /other', { a: '1' }],
  ]);
});

test('GraphQL: spacing does not matter, a query is a read, and a miss names the variable', async () => {
  const ask = (query, variables) => ['/graphql', { json: { query, variables } }];
  const query = 'query Order($id: ID!) { order(id: $id) { status } }';
  const mutation = 'mutation { refund(id: 7) { ok } }';
  const { replay, project } = await recorded(echo, inTurn(ask(query, { id: 7 }), ask(mutation)));
  const result = await replay(
    inTurn(
      ask(query.replaceAll(' {', '\n{'), { id: 7 }),
      ask(query, { id: 7 }),
      ask(query, { id: 8 }),
      ask(mutation),
      ask(mutation),
    ),
  );
  expect(statuses(result)).toEqual([200, 200, 424, 200, 424]);
  expect((await trajectory(project))[2].miss.differences).toEqual([
    { path: 'body.variables.id', recorded: 7, sent: 8 },
  ]);
});

test('JSON-RPC: the id is not in the key, and the reply carries the live one', async () => {
  const answer = ({ id }) => `{"result": {"id": 1, "price": 1.50}, "id": ${JSON.stringify(id)}}`;
  const api = (request, response) =>
    response.end(
      Array.isArray(request.json()) ? `[${request.json().map(answer).reverse()}]` : answer(request.json()),
    );
  const rpc = (id, method = 'get_price') => ({ jsonrpc: '2.0', id, method, params: { sku: 'a' } });
  const { replay } = await recorded(
    api,
    inTurn(['/rpc', { json: rpc(1) }], ['/rpc', { json: [rpc(1), rpc(2, 'get_stock')] }]),
  );
  const result = await replay(
    inTurn(
      ['/rpc', { json: rpc('abc') }],
      ['/rpc', { json: rpc(0) }],
      ['/rpc', { json: [rpc(2), rpc(9, 'get_stock')] }],
    ),
  );
  expect(texts(result)).toEqual([
    answer({ id: 'abc' }),
    answer({ id: 0 }),
    `[${answer({ id: 9 })},${answer({ id: 2 })}]`,
  ]);
});
