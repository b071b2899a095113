import { expect, test } from 'vitest';
import { describeChange, diffManifests } from '../../../src/project/manifest/diff.js';
import { manifestFromTools } from '../../../src/project/manifest/tools.js';
import { read, shopApi } from './shop.js';

test('a change names its tool and field, and says whether the schema changed', () => {
  const tool = (description, id) => ({ name: 'get', description, inputSchema: { properties: { id } } });
  const changes = diffManifests(
    manifestFromTools([tool('Get', { type: 'integer', description: 'Id' }), { name: 'old' }]),
    manifestFromTools([tool('Fetch', { type: 'string', description: 'Key' }), { name: 'new' }]),
  );
  expect(changes.map((change) => [describeChange(change), change.schemaChanged])).toEqual([
    ['get: description changed from "Get" to "Fetch"', false],
    ['get: inputSchema.properties.id.type changed from "integer" to "string"', true],
    ['get: inputSchema.properties.id.description changed from "Id" to "Key"', false],
    ['new: tool added', false],
    ['old: tool removed', false],
  ]);
});

test('a word edited behind a $ref is a change to each tool that reaches it', async () => {
  const edited = shopApi();
  edited.components.schemas.Line.description = 'One item';
  expect(diffManifests(await read(shopApi()), await read(edited)).map(describeChange)).toEqual([
    'GET /orders/{id}: $defs.Line.description changed from "One product" to "One item"',
    'update: $defs.Line.description changed from "One product" to "One item"',
  ]);
});

test('an edit at the end of a long description is shown', () => {
  const [before, after] = ['always', 'never'].map((word) =>
    manifestFromTools([{ name: 'a', description: `${'Text. '.repeat(50)}Refund ${word}.` }]),
  );
  expect(describeChange(diffManifests(before, after)[0])).toMatch(/always.*never/);
});
