import { readManifest } from '../../../src/project/manifest/read.js';
import { makeProject } from '../../support/project.js';

export const read = (content, name = 'm.json') => readManifest(makeProject({ [name]: content }).path(name));
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
export const json = (schema) => ({ content: { 'application/json': { schema } } });

export const shopApi = () => ({
  openapi: '3.0.3',
  servers: [{ url: 'https://{region}.shop.example/{version}/', variables: { version: { default: 'v1' } } }],
  paths: {
    '/orders/{id}': {
      parameters: [{ $ref: '#/components/parameters/Id' }],
      get: { responses: { 200: json(ref('Order')) } },
      put: { operationId: 'update', summary: 'Update an order', requestBody: json(ref('Order')) },
    },
  },
  components: {
    parameters: { Id: { name: 'id', in: 'path', schema: { type: 'integer' } } },
    schemas: {
      Order: {
        allOf: [ref('Noted'), { type: 'object', required: ['lines'] }],
        properties: { lines: { type: 'array', items: ref('Line') }, parent: ref('Order') },
      },
      Noted: { properties: { note: { type: 'string', nullable: true } } },
      Line: {
        type: 'object',
        description: 'One product',
        properties: { count: { type: 'integer', default: 1, minimum: 0, exclusiveMinimum: true } },
      },
    },
  },
});
