// A server of both eras with the tools, resources and prompts that the conformance suite asks for by name.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { completable, createMcpHandler, McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { addAskingTools } from './asking-tools.mjs';

const text = (value) => ({ type: 'text', text: value });
const image = { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' };
const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'embedded' } });
const CONTENTS = {
  test_simple_text: [text('text')],
  test_image_content: [image],
  test_audio_content: [{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }],
  test_embedded_resource: [embedded('test://embedded-resource')],
  test_multiple_content_types: [text('mixed'), image, embedded('test://mixed-content-resource')],
};

async function inSteps(step) {
  for (const progress of [0, 50, 100]) {
    await step(progress);
    await sleep(30);
  }
  return { content: [text('done')] };
}

function addTools(server) {
  const tool = (name, run, inputSchema = z.object({})) =>
    server.registerTool(name, { description: name, inputSchema }, run);
  for (const [name, content] of Object.entries(CONTENTS)) tool(name, () => ({ content }));
  tool('test_error_handling', () => ({ isError: true, content: [text('failed')] }));
  tool('test_tool_with_logging', (_, { mcpReq }) => inSteps((step) => mcpReq.log('info', `step ${step}`)));
  tool('test_tool_with_progress', (_, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken ?? 0;
    return inSteps((progress) =>
      mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress, total: 100 } }),
    );
  });
  tool('test_reconnection', async (_, { http }) => {
    http?.closeSSE?.();
    return sleep(100, { content: [text('resumed')] });
  });
  tool(
    'test_custom_headers',
    () => ({ content: [text('ok')] }),
    z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) }),
  );
  const address = z.object({ street: z.string() }).meta({ id: `address` });
  tool('json_schema_2020_12_tool', () => ({ content: [] }), z.strictObject({ address }));
  tool('test_logging_tool', (_, { mcpReq }) => inSteps((step) => mcpReq.log('info', `step ${step}`)));
  tool('test_trigger_tool_change', () => inSteps(() => handler.notify.toolsChanged()));
  tool('test_trigger_prompt_change', () => inSteps(() => handler.notify.promptsChanged()));
  addAskingTools(server, tool);
}

function addResources(server) {
  const resource = (name, uri, content) =>
    server.registerResource(name, uri, { description: name }, (url) => ({
      contents: [{ uri: url.href, mimeType: 'text/plain', ...content(url) }],
    }));
  resource('text', 'test://static-text', () => ({ text: 'text' }));
  resource('binary', 'test://static-binary', () => ({ blob: image.data }));
  resource('watched', 'test://watched-resource', () => ({ text: 'watched' }));
  resource('data', new ResourceTemplate('test://template/{id}/data', { list: undefined }), (url) => ({
    text: url.href,
  }));
  for (const method of ['resources/subscribe', 'resources/unsubscribe'])
    server.server.setRequestHandler(method, () => ({}));
}

function addPrompts(server) {
  const prompt = (name, shape, contents) =>
    server.registerPrompt(name, { description: name, argsSchema: z.object(shape) }, (args) => ({
      messages: contents(args).map((content) => ({ role: 'user', content })),
    }));
  prompt('test_simple_prompt', {}, () => [text('simple')]);
  prompt(
    'test_prompt_with_arguments',
    { arg1: completable(z.string(), () => []), arg2: z.string() },
    ({ arg1, arg2 }) => [text(`${arg1} ${arg2}`)],
  );
  prompt('test_prompt_with_embedded_resource', { resourceUri: z.string() }, ({ resourceUri }) => [
    embedded(resourceUri),
  ]);
  prompt('test_prompt_with_image', {}, () => [image, text('image')]);
}

function fixture() {
  const server = new McpServer(
    { name: 'fixture', version: '1' },
    { capabilities: { logging: {}, resources: { subscribe: true } } },
  );
  for (const add of [addTools, addResources, addPrompts]) add(server);
  return server;
}

const handler = createMcpHandler(fixture, { legacy: 'reject' });
const modern = toNodeHandler(handler);
const sessions = new Map();

async function newSession() {
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    eventStore: new InMemoryEventStore(),
    retryInterval: 100,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await fixture().connect(transport);
  return transport;
}

export function fixtureServer() {
  return createServer(async (request, response) => {
    const {
      origin = 'http://localhost',
      'mcp-session-id': id,
      'mcp-protocol-version': version = '',
    } = request.headers;
    if (!/^http:\/\/(localhost|127\.0\.0\.1)(:|$)/.test(origin)) return response.writeHead(403).end();
    if (!id && (request.headers['mcp-method'] || version > '2026')) return modern(request, response);
    return (sessions.get(id) ?? (await newSession())).handleRequest(request, response);
  });
}
