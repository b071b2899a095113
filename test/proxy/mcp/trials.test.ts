import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readingsOf } from '../../../src/traffic/calls/protocols.js';
import { startApi } from '../../support/api.js';
import { everythingOverHttp, SHOP, using } from '../../support/mcp.js';
import { makeProject, ROOT } from '../../support/project.js';
import { during } from '../../support/proxy.js';
import { makeSuite } from '../../support/suite.js';

const agent = [process.execPath, join(ROOT, 'test/support/mcp-agent.mjs'), 'shop'];
const shopSuite = (cases) =>
  makeSuite('', { cases, config: { agent, upstreams: { shop: { command: SHOP } } } });
const order = (id) => ['order', { id }];

test("overrides take MCP's form, saw reads inside the result, and args are checked against tools/list", async () => {
  const suite = shopSuite({
    a: {
      input: { shop: [order(7), order(7), order(7), ['refund', { id: 7 }]] },
      overrides: [
        { tool: 'order', times: 1, respond: { status: 503, body: 'down' } },
        { tool: 'order', times: 1, patch: { note: 'planted' } },
        { tool: 'refund', respond: { body: { refunded: 0 } } },
      ],
      expect: {
        saw: [
          { tool: 'order', result: { status: 'lost', note: 'planted' } },
          { tool: 'order', result: { isError: true } },
        ],
      },
    },
    b: { input: { shop: [order('seven')] } },
  });
  for (const [flags, out] of [
    ['--record', 'live'],
    ['--trials 2 --concurrency 4', 'out'],
  ]) {
    await suite.toolreel(`run ${flags} --out ${out}`);
    expect(suite.trial('a/0', out).answer).toEqual([
      'down',
      '{"id":7,"status":"lost","note":"planted"}',
      '{"id":7,"status":"lost"}',
      '{"refunded":0}',
    ]);
  }
  await suite.toolreel('grade out');
  expect(suite.verdicts()).toEqual(['pass', 'pass', 'fail', 'fail']);
  expect(suite.read('out/results.jsonl')).toContain('id must be number');
  expect(suite.read(suite.takes()[0])).not.toMatch(/planted|down/);
});

test('a result is read whole, by its structured content, and by each text', () => {
  const result = { content: [{ type: 'text', text: '{"a":1}' }], structuredContent: { b: 2 } };
  expect(readingsOf(result)).toEqual([{ b: 2 }, { a: 1 }, '{"a":1}', result]);
});

test('drift verifies the tools/list of a server that was given as a plain URL', async () => {
  const [project, server] = [makeProject(), await everythingOverHttp()];
  await during(project, ['record', '--upstream', server.url], ({ url }) =>
    using('v1', url, async ({ client, call }) => [
      await client.listTools(),
      await call('echo', { message: 'a' }),
    ]),
  );
  const { code, stdout, stderr } = await project.run(['drift']);
  expect(stdout + stderr).toContain('tools/list of api');
  expect(code, stdout + stderr).toBe(0);
});

test('a page that reaches the proxy by DNS rebinding shows the server its own origin', async () => {
  const api = await startApi(({ headers }) => ({ origin: headers.origin }));
  const { value } = await during(makeProject(), ['record', '--upstream', api.url], (proxy) =>
    proxy.send('/mcp', { headers: { host: 'page.example', origin: 'http://page.example' } }),
  );
  expect([value.status, api.requests[0].headers.origin]).toEqual([200, 'http://page.example']);
});

test('a case that overrides answer needs no recording: the manifest is the list of tools', async () => {
  const overrides = [{ tool: 'order', respond: { body: 'lost' } }];
  const suite = makeSuite('', {
    cases: {
      a: { input: { shop: [order(7)] }, overrides },
      b: { input: { shop: [order(7), ['refund', { id: 7 }]] }, overrides },
    },
    config: { agent, manifest: 'tools.json', upstreams: { shop: { command: ['no-such-server'] } } },
  });
  suite.write('tools.json', [{ name: 'order' }, { name: 'refund' }]);
  await suite.toolreel('run --out out');
  await suite.toolreel('grade out');
  expect(suite.trial('a/0', 'out').answer).toEqual(['lost']);
  expect(suite.verdicts()).toEqual(['pass', 'unrecorded']);
});
