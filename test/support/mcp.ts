import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { onTestFinished } from 'vitest';
import { BIN, launch, ROOT } from './project.js';

const official = (name) => join(ROOT, `node_modules/@modelcontextprotocol/${name}/dist/index.js`);
export const EVERYTHING = [process.execPath, official('server-everything')];
export const MEMORY = [process.execPath, official('server-memory')];
export const SHOP = [process.execPath, join(ROOT, 'test/support/mcp-shop.mjs')];

async function overHttp([program, ...args], env = {}) {
  const server = launch(program, args, { env });
  const [, port] = await server.waitFor(/listening on port (\d+)/);
  return { ...server, url: `http://127.0.0.1:${port}/mcp` };
}

export const shopOverHttp = (...args) => overHttp([...SHOP, 'http', ...args]);

export async function everythingOverHttp() {
  const probe = createServer();
  await new Promise((listening) => probe.listen(0, '127.0.0.1', listening));
  const { port } = probe.address();
  await new Promise((closed) => probe.close(closed));
  return overHttp([...EVERYTHING, 'streamableHttp'], { PORT: String(port) });
}

const INFO = { name: 'test', version: '1' };
const CAPABILITIES = { sampling: {}, elicitation: { form: {} }, roots: {} };
const ERAS = { v2: undefined, auto: { mode: 'auto' }, modern: { mode: { pin: '2026-07-28' } } };
export const ACCEPT = { action: 'accept', content: { name: 'user-a' } };

function transportTo(target, isV1) {
  if (typeof target === 'string') return new (isV1 ? HttpV1 : StreamableHTTPClientTransport)(new URL(target));
  const [command, ...args] = target.command;
  return new (isV1 ? StdioV1 : StdioClientTransport)({
    command,
    args,
    cwd: target.cwd,
    env: target.env,
    stderr: 'pipe',
  });
}

/** An official client: `v1`, `v2` (legacy), `auto` or `modern`. The target is a URL, or `{ command, cwd, env }`. */
export async function connect(kind, target, { elicited = ACCEPT, roots = [{ uri: 'file:///work' }] } = {}) {
  const isV1 = kind === 'v1';
  const client = isV1
    ? new ClientV1(INFO, { capabilities: CAPABILITIES })
    : new Client({ ...INFO, version: kind }, { capabilities: CAPABILITIES, versionNegotiation: ERAS[kind] });
  const sampled = { role: 'assistant', model: 'm', content: { type: 'text', text: 'sampled' } };
  client.setRequestHandler(isV1 ? ElicitRequestSchema : 'elicitation/create', async () => elicited);
  client.setRequestHandler(isV1 ? CreateMessageRequestSchema : 'sampling/createMessage', async () => sampled);
  client.setRequestHandler(isV1 ? ListRootsRequestSchema : 'roots/list', async () => ({ roots }));
  const heard = [];
  client.fallbackNotificationHandler = async (notification) => void heard.push(notification);
  const transport = transportTo(target, isV1);
  let stderr = '';
  transport.stderr?.on('data', (text) => (stderr += text));
  await client.connect(transport).catch((error) => {
    throw new Error(`${error.message}\n${stderr}`);
  });
  onTestFinished(() => client.close());
  const call = (name, args = {}, options = {}) =>
    isV1
      ? client.callTool({ name, arguments: args }, undefined, options)
      : client.callTool({ name, arguments: args }, options);
  const text = async (...parameters) => (await call(...parameters)).content[0].text;
  return { client, transport, call, text, heard, stderr: () => stderr };
}

/** Connects, runs `act`, and leaves. */
export async function using(kind, target, act, options = {}) {
  const connected = await connect(kind, target, options);
  const value = await act(connected);
  await connected.client.close();
  return value;
}

/** `toolreel mcp` as the target of a client. */
export const viaStdio = (project, args, env = undefined) => ({
  command: [process.execPath, BIN, 'mcp', ...args],
  cwd: project.dir,
  env,
});
