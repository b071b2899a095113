import { expect, test } from 'vitest';
import { toolWithoutIds } from '../../../src/traffic/calls/path-ids.js';

test.each([
  ['POST /v1/orders/o_7/refund', 'POST /v1/orders/{id}/refund'],
  ['GET /users/ada/repos', 'GET /users/{id}/repos'],
  ['DELETE /api/v2/labels/urgent', 'DELETE /api/v2/labels/{id}'],
])('%s names one thing of many', (tool, plain) => expect(toolWithoutIds(tool)).toBe(plain));

test.each([
  'POST /orders/quote',
  'GET /orders/search',
  'GET /users/me',
  'GET /tools/get_user',
  'PUT /a/{b1}',
  's3_put',
])('%s has no id to take out', (tool) => expect(toolWithoutIds(tool)).toBe(tool));
