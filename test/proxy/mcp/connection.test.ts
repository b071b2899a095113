import { expect, test } from 'vitest';
import { loadProject } from '../../../src/project/config/project.js';
import { listTools, McpConnection } from '../../../src/proxy/mcp/live/connection.js';
import { messagesIn } from '../../../src/traffic/mcp/messages.js';
import { startApi } from '../../support/api.js';
import { everythingOverHttp, SHOP, shopOverHttp } from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';

const project = () => loadProject({ cwd: makeProject().dir });
const at = (url) => ({ name: 'shop', origin: new URL(url).origin, basePath: new URL(url).pathname });
const by = (command) => ({ name: 'shop', origin: '', basePath: '', command });
const names = async (upstream) => (await listTools(upstream, await project())).map(({ name }) => name);

test('tools are listed over both transports, in both eras', async () => {
  const [legacy, modern] = await Promise.all([everythingOverHttp(), shopOverHttp('modern')]);
  expect(await names(at(legacy.url))).toContain('get-sum');
  for (const upstream of [at(modern.url), by(SHOP), by([...SHOP, 'modern'])])
    expect(await names(upstream)).toEqual(['order', 'refund', 'cancel', 'unlock']);
});

test('every page is listed, and an empty cursor is a cursor', async () => {
  const api = await startApi((request, response) => {
    const { id, params } = JSON.parse(request.body);
    const result =
      params.cursor === '' ? { tools: [{ name: 'b' }] } : { tools: [{ name: 'a' }], nextCursor: '' };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', id, result })}\n\n`);
  });
  expect(await names(at(api.url))).toEqual(['a', 'b']);
});

test('a legacy call is sent again to a modern server', async () => {
  const connection = await McpConnection.open(at((await shopOverHttp('modern')).url), await project());
  const call = {
    jsonrpc: '2.0',
    id: 9,
    method: 'tools/call',
    params: { name: 'order', arguments: { id: 7 } },
  };
  const response = await connection.send({
    headers: [['mcp-session-id', 'old']],
    body: Buffer.from(JSON.stringify(call)),
  });
  await connection.close();
  expect(messagesIn(response)[0].value.result.content[0].text).toBe('{"id":7,"status":"lost"}');
});

test('a server that cannot start is named', async () => {
  await expect(names(by(['no-such-server']))).rejects.toThrow('cannot run "no-such-server": no such program');
});
