// A small stateful MCP server of both eras. It serves stdio, or HTTP when given "http"; "modern" refuses legacy clients.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

if (process.env.SHOP_STARTS) appendFileSync(process.env.SHOP_STARTS, 'started\n');
const orders = { 7: 'lost', 8: 'shipped' };
const json = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
const order = z.object({ id: z.number() });

function shop() {
  const server = new McpServer({ name: 'shop', version: '1.0.0' }, { instructions: 'Be kind.' });
  server.registerTool(
    'order',
    {
      description: process.env.SHOP_WORDING ?? 'Shows an order',
      inputSchema: order.extend({ detail: z.string().default('short') }),
      annotations: { readOnlyHint: true },
    },
    ({ id }) => json({ id, status: orders[id] }),
  );
  server.registerTool('refund', { inputSchema: order }, ({ id }) => {
    if (!orders[id]) return { ...json('no such order'), isError: true };
    orders[id] = 'refunded';
    return json({ refunded: id });
  });
  server.registerTool('cancel', { inputSchema: order }, ({ id }, { mcpReq }) => {
    const answer = mcpReq.inputResponses?.sure;
    if (!answer) {
      const sure = inputRequired.elicit({
        message: 'Sure?',
        requestedSchema: { type: 'object', properties: {} },
      });
      return inputRequired({ inputRequests: { sure }, requestState: `state-${Math.random()}` });
    }
    if (answer.action === 'accept') orders[id] = 'cancelled';
    return json({ cancelled: answer.action === 'accept' });
  });
  server.registerTool(
    'unlock',
    { inputSchema: z.object({ pin: z.string().meta({ 'x-mcp-header': 'Code' }) }) },
    () => json('open'),
  );
  return server;
}

const options = process.argv.includes('modern') ? { legacy: 'reject' } : {};
if (process.argv.includes('http')) {
  const server = createServer(toNodeHandler(createMcpHandler(shop, options)));
  server.listen(0, '127.0.0.1', () => console.error(`listening on port ${server.address().port}`));
} else serveStdio(shop, options);
