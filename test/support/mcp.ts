import { createServer } from 'node:net';
import { join } from 'node:path';
import { launch, ROOT } from './project.js';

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
