import { expect, test } from 'vitest';
import { manifestFromTools } from '../../../src/project/manifest/tools.js';
import { makeProject } from '../../support/project.js';
import { during, inTurn, statuses, texts } from '../../support/proxy.js';

const tools = ['get_order', 'refund'].map((name) => ({
  name,
  inputSchema: { properties: { id: { type: 'integer' } } },
}));
const fixture = {
  manifestHash: manifestFromTools(tools).hash,
  responses: {
    'get_order:[["id",7]]': { status: 200, body: { lost: true } },
    'get_order:[["id",8]]': { status: 404, body: 'no such order' },
    'refund:[["id",7],["why","lost"]]': { status: 200, body: { ok: true } },
  },
};
const refund = ['/tools/refund', { json: { why: 'lost', id: 7 } }];

test('a fixture answers by tool and args in any order, and each write once', async () => {
  const project = makeProject({ 'f.json': fixture });
  await project.run(['import', 'f.json']);
  const get = (id) => ['/tools/get_order', { json: { id } }];
  const replayed = await during(project, ['replay'], inTurn(get(8), refund, get(7), get(9), refund));
  expect(statuses(replayed)).toEqual([404, 200, 200, 424, 424]);
  expect(texts(replayed).slice(0, 3)).toEqual(['no such order', '{"ok":true}', '{"lost":true}']);
});

test('a fixture follows the routes in the config, and exports as it came', async () => {
  const config = 'manifest: m.json\ntools: { get_order: { http: "GET /orders/{id}" } }';
  const project = makeProject({ 'f.json': fixture, 'm.json': tools, 'toolreel.yaml': config });
  await project.run(['import', 'f.json']);
  expect(statuses(await during(project, ['replay'], inTurn('/orders/7', refund)))).toEqual([200, 200]);
  await project.run(['export', '--fixture', 'out.json']);
  expect(JSON.parse(project.read('out.json'))).toEqual(fixture);
});

test('a fixture of another manifest is refused', async () => {
  const project = makeProject({ 'f.json': fixture, 'm.json': tools.slice(1) });
  const { code, stderr } = await project.run(['import', 'f.json', '--manifest', 'm.json']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('manifestHash is not the hash of m.json')]);
  expect(project.files()).toEqual(['f.json', 'm.json']);
});

test('a value in a URL finds its response as a number or as text', async () => {
  const responses = { ...fixture.responses, 'get_order:[["id","9"]]': { status: 201 } };
  const project = makeProject({ 'f.json': { responses }, 'm.json': tools });
  const asked = inTurn(...['7', '9', '07'].map((id) => `/get_order?id=${id}`));
  await project.run(['import', 'f.json']);
  expect(statuses(await during(project, ['replay'], asked))).toEqual([200, 201, 424]);
  await project.run(['import', 'f.json', '--fresh', '--manifest', 'm.json']);
  expect(statuses(await during(project, ['replay'], asked)).slice(0, 2)).toEqual([200, 201]);
});
