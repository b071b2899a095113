import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { json, read, ref, shopApi } from './shop.js';

const properties = { id: { type: 'integer' }, why: { type: 'string' } };
const schema = { type: 'object', properties, required: ['id', 'why'] };
const named = { name: 'refund', description: 'Refund an order' };
const mcp = [{ ...named, inputSchema: schema }];
const parameters = ['why', 'id'].map((name) => ({
  name,
  in: 'query',
  required: true,
  schema: properties[name],
}));
const operation = { operationId: 'refund', description: named.description, parameters };
const capitals = {
  ...schema,
  type: 'OBJECT',
  properties: { id: { type: 'INTEGER' }, why: { type: 'STRING' } },
};

test.each([
  ['tools/list', { tools: mcp }],
  ['JSON-RPC', { jsonrpc: '2.0', id: 1, result: { tools: mcp } }],
  ['Chat', [{ type: 'function', function: { ...named, parameters: schema } }]],
  ['Responses', [{ type: 'function', ...named, parameters: schema }, { type: 'web_search' }]],
  ['Anthropic', [{ input_schema: { ...schema, required: ['why', 'id'] }, ...named }]],
  ['Gemini', [{ functionDeclarations: [{ ...named, parameters: capitals }] }, { googleSearch: {} }]],
  ['OpenAPI', { openapi: '3.1.0', paths: { '/refund': { post: operation } } }],
])('the same tool hashes alike as %s, in JSON and YAML', async (_, content) => {
  const { hash } = await read(mcp);
  expect((await read(content)).hash).toBe(hash);
  expect((await read(stringify(content), 'm.yaml')).hash).toBe(hash);
});

test('tool order, a byte order mark, UTF-16 and CRLF do not change the hash', async () => {
  const { hash } = await read([...mcp, { name: 'ping' }]);
  const text = `\uFEFF${stringify([{ name: 'ping' }, ...mcp]).replaceAll('\n', '\r\n')}`;
  expect((await read(Buffer.from(text, 'utf16le'), 'm.yml')).hash).toBe(hash);
});

test('data that looks like a schema is hashed as it is', async () => {
  const withDefault = (required) => read([{ name: 'a', inputSchema: { default: { required } } }]);
  expect((await withDefault(['a', 'b'])).hash).not.toBe((await withDefault(['b', 'a'])).hash);
});

test('an operation gets its parameters and body fields in one schema', async () => {
  const { tools, definitions, basePaths } = await read(shopApi());
  expect(tools.map(({ name, http }) => [name, http])).toEqual([
    ['GET /orders/{id}', 'GET /orders/{id}'],
    ['update', 'PUT /orders/{id}'],
  ]);
  expect(Object.keys(tools[1].inputSchema.properties).sort()).toEqual(['id', 'lines', 'note', 'parent']);
  expect(tools[1].inputSchema.required).toEqual(['lines', 'id']);
  expect(Object.keys(definitions).sort()).toEqual(['Line', 'Noted', 'Order']);
  expect(basePaths).toEqual(['/v1']);
});

test('schemas that double at each of 60 levels stay small', async () => {
  const level = (n) => [`S${n}`, { properties: { a: ref(`S${(n + 1) % 60}`), b: ref(`S${(n + 1) % 60}`) } }];
  const schemas = Object.fromEntries(Array.from({ length: 60 }, (_, n) => level(n)));
  const paths = { '/a': { post: { requestBody: json(ref('S0')) } } };
  const manifest = await read({ openapi: '3.1.0', paths, components: { schemas } });
  expect(JSON.stringify(manifest).length).toBeLessThan(10_000);
});

const posting = (body) => ({ openapi: '3.0.0', paths: { '/a': { post: { requestBody: json(body) } } } });

test.each([
  ['m.json', '', /m\.json: is empty/],
  ['m.yaml', '# nothing\n', /is empty/],
  ['m.json', [], /defines no tools/],
  ['m.json', { swagger: '2.0' }, /defines no tools/],
  ['m.json', { hello: 1 }, /neither a list of tools/],
  ['m.json', [...mcp, ...mcp], /two tools are named "refund"/],
  ['m.json', [{ description: 'x' }], /tools\[0\] has no name/],
  ['m.json', '[\n{"name": "a",}]', /m\.json:2: not valid JSON/],
  ['m.yaml', 'tools:\n  - name: a\n name: b', /m\.yaml:3:\d+: not valid YAML/],
  ['m.yaml', 'tools: &all [*all]', /alias/],
  ['m.json', posting(ref('Gone')), /points at nothing/],
  ['m.json', posting({ properties: { a: { $ref: 'other.yaml#/A' } } }), /points outside the file/],
])('a faulty manifest is refused with its cause: %s %j', async (name, content, message) => {
  await expect(read(content, name)).rejects.toThrow(message);
});

test('Swagger 2 gives its routes, base path, parameters and body', async () => {
  const body = { in: 'body', name: 'body', schema: { $ref: '#/definitions/Refund' } };
  const post = {
    operationId: 'refund',
    parameters: [{ in: 'path', name: 'order', type: 'integer', required: true }, body],
  };
  const document = {
    swagger: 2,
    basePath: '/api/v1',
    paths: { '/orders/{order}': { post } },
    definitions: { Refund: schema },
  };
  expect(await read(document)).toMatchObject({
    basePaths: ['/api/v1'],
    tools: [
      {
        http: 'POST /orders/{order}',
        inputSchema: { properties: { ...properties, order: { type: 'integer' } } },
      },
    ],
  });
});
