import { expect, test } from 'vitest';
import { ExactNumber } from '../../../src/base/json/value.js';
import {
  asDeclaredType,
  propertySchema,
  withoutDefaults,
} from '../../../src/project/manifest/schema-args.js';
import { manifestFromTools } from '../../../src/project/manifest/tools.js';
import { read, shopApi } from './shop.js';

const integer = { type: 'integer' };
const toolWith = (inputSchema) => manifestFromTools([{ name: 't', inputSchema }]).tools[0];

test.each([
  [integer, '7', 7],
  [integer, '9007199254740993', new ExactNumber('9007199254740993')],
  [integer, '007', '007'],
  [integer, '1.5', '1.5'],
  [{ type: 'string' }, '7', '7'],
  [{ anyOf: [{ type: 'number' }, { type: 'null' }] }, '1.5', 1.5],
  [{ type: 'boolean' }, 'True', true],
  [{ type: 'array', items: integer }, ['1', '2'], [1, 2]],
  [{ type: 'array', items: integer }, '1,2', [1, 2]],
  [{ type: 'array', items: { type: 'string' } }, 'a,b', ['a,b']],
  [{ $ref: '#/$defs/Id' }, '7', 7],
])('%j reads %j as its declared type', (value, text, expected) => {
  const tool = toolWith({ properties: { value }, $defs: { Id: integer } });
  expect(asDeclaredType(propertySchema(tool, 'value'), text)).toEqual(expected);
});

test('defaults are dropped at any depth', async () => {
  const manifest = await read(shopApi());
  const args = { id: 1, parent: { lines: [{ count: 1 }, { count: 2 }] } };
  expect(withoutDefaults(args, manifest.tools[1], manifest)).toEqual({
    id: 1,
    parent: { lines: [{}, { count: 2 }] },
  });
  expect(withoutDefaults(args, manifest.tools[0], manifest)).toBe(args);
});

test('a required argument stays, whatever its default', () => {
  const tool = toolWith({ properties: { a: { default: 1 }, b: { default: 1 } }, required: ['a'] });
  expect(withoutDefaults({ a: 1, b: 1 }, tool)).toEqual({ a: 1 });
});
