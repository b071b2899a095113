import assert from 'node:assert/strict';
import { createInterface } from 'node:readline';
import { request } from 'undici';
import { replyTo, SERVER_FILE } from './mcp-server.mjs';
import { launch, project } from './measure.mjs';
import { bothWays, JSON_TYPE, range, startApi } from './traffic.mjs';

/** `exchange(message)` sends a message and gives its reply, if it has one. */
async function converse(size, exchange) {
  const hello = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  };
  const search = (n) => ({ name: 'search', arguments: { query: `item-${n}` } });
  for (const fields of [
    { id: 0, method: 'initialize', params: hello },
    { method: 'notifications/initialized' },
    { id: 1, method: 'tools/list' },
    ...range(size).map((n) => ({ id: n + 2, method: 'tools/call', params: search(n) })),
  ]) {
    const reply = await exchange({ jsonrpc: '2.0', ...fields });
    assert.deepEqual(reply ? JSON.parse(reply) : undefined, replyTo(fields));
  }
}

async function overStdio(dir, mode, size) {
  const { child, ended } = launch(dir, ['mcp', '--mode', mode, '--', process.execPath, SERVER_FILE]);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  await converse(size, async (message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    return 'id' in message && (await lines.next()).value;
  });
  child.stdin.end();
  return ended();
}

async function overHttp(size) {
  const api = await startApi(
    (body, _request, response) => JSON.stringify(replyTo(JSON.parse(body))) ?? response.writeHead(202).end(),
  );
  const headers = { ...JSON_TYPE, accept: 'application/json, text/event-stream' };
  const agent = ({ url }) =>
    converse(size, async (message) => {
      const { body } = await request(`${url}/mcp`, {
        method: 'POST',
        headers,
        body: JSON.stringify(message),
      });
      return body.text();
    });
  return bothWays(
    'N MCP calls over HTTP',
    { upstreams: { docs: { kind: 'mcp', url: `${api}/mcp` } } },
    agent,
  );
}

async function stdioBothWays(size) {
  const dir = project();
  return {
    'N MCP calls over stdio: record': await overStdio(dir, 'record', size),
    'N MCP calls over stdio: replay': await overStdio(dir, 'replay', size),
  };
}

export const benchmarks = {
  'mcp-stdio': { size: 300, measure: stdioBothWays },
  'mcp-http': { size: 300, measure: overHttp },
};
