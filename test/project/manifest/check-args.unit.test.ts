import { expect, test } from 'vitest';
import { ExactNumber } from '../../../src/base/json/value.js';
import { argsChecker } from '../../../src/project/manifest/check-args.js';
import { manifestFromTools } from '../../../src/project/manifest/tools.js';
import { json, read, ref, shopApi } from './shop.js';

const faults = (inputSchema, args) => argsChecker(manifestFromTools([{ name: 't', inputSchema }]))('t', args);

test('OpenAPI 3.0 args are checked through shared and cyclic schemas', async () => {
  const check = argsChecker(await read(shopApi()));
  expect(check('update', { id: new ExactNumber('9007199254740993'), note: null, lines: [] })).toEqual([]);
  expect(check('update', { id: 'x', parent: { lines: [{ count: 0 }] } })).toEqual([
    'lines is missing',
    'parent.lines[0].count must be > 0, but is 0',
    'id must be integer, but is "x"',
  ]);
});

test.each([
  [{ $schema: 'http://json-schema.org/draft-07/schema#' }, { items: [{ $ref: '#/definitions/N' }] }],
  [
    { $schema: 'https://json-schema.org/draft/2020-12/schema' },
    { prefixItems: [{ $ref: '#/definitions/N' }] },
  ],
])('a tuple is checked in %j', (draft, pair) => {
  const schema = { ...draft, properties: { pair }, definitions: { N: { type: 'number' } } };
  expect(faults(schema, { pair: [1, 'free'] })).toEqual([]);
  expect(faults(schema, { pair: ['1'] })).toEqual(['pair[0] must be number, but is "1"']);
});

test('an unknown argument and a value outside its list are named', () => {
  const schema = { properties: { size: { enum: ['s', 'm'] } }, additionalProperties: false };
  expect(faults(schema, { size: 'xl', colour: 1 })).toEqual([
    'colour is not a known argument',
    'size must be one of ["s","m"], but is "xl"',
  ]);
});

test.each([{ pattern: '(' }, { $ref: '#/$defs/Gone' }, { type: 'int' }])(
  'a schema that cannot be compiled is a fault in words: %j',
  (id) => expect(faults({ properties: { id } }, {})[0]).toMatch(/schema for t cannot be used/),
);

const posting = (body, schemas) =>
  read({ openapi: '3.1.0', paths: { '/a': { post: { requestBody: json(body) } } }, components: { schemas } });

test('args are checked where 3,000 schemas lead to each other', async () => {
  const link = (n) => [`S${n}`, { type: 'object', properties: { next: ref(`S${(n + 1) % 3000}`) } }];
  const check = argsChecker(
    await posting(ref('S0'), Object.fromEntries(Array.from({ length: 3000 }, (_, n) => link(n)))),
  );
  expect(check('POST /a', { next: { next: 1 } })).toEqual(['next.next must be object, but is 1']);
});

test('a shared schema counts towards unevaluatedProperties', async () => {
  const body = { properties: { to: { allOf: [ref('Named')], unevaluatedProperties: false } } };
  const check = argsChecker(await posting(body, { Named: { properties: { name: {} } } }));
  expect(check('POST /a', { to: { name: 'a', age: 1 } })).toEqual(['to.age is not a known argument']);
});
