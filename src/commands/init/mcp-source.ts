import { parseArgsStringToArgv } from 'string-argv';
import { ToolreelError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json/value.js';
import type { Project } from '../../project/config/project.js';
import type { UpstreamConfig } from '../../project/config/proxy.js';
import { manifestFromTools } from '../../project/manifest/tools.js';
import { listTools } from '../../proxy/mcp/live/connection.js';
import { toUpstream } from '../../proxy/session/upstreams.js';
import type { Header } from '../../traffic/calls/wire.js';
import { checkedUrl, type ToolSource } from './tool-source.js';

const MANIFEST_PATH = 'manifests/tools.json';

function upstreamOf(server: string): UpstreamConfig {
  if (/^https?:\/\//i.test(server)) return { kind: 'mcp', url: checkedUrl('--mcp', server) };
  return { kind: 'mcp', command: parseArgsStringToArgv(server) };
}

function headerOf(line: string): Header {
  const [, name, value] = /^([\w-]+):\s*([\x20-\x7e]*)$/.exec(line) ?? [];
  if (!name || value === undefined) throw new ToolreelError('usage', '--header: expected "Name: value"');
  return [name.toLowerCase(), value];
}

/** Lists a live server's tools. No tool is called, and the headers are not kept. */
export async function askMcpServer(project: Project, server: string, headers: string[]): Promise<ToolSource> {
  const upstream = upstreamOf(server);
  const live = toUpstream(project, 'tools', upstream, [], { mode: 'record' });
  const tools = await listTools(live, project, { headers: headers.map(headerOf) });
  if (tools.length === 0) throw new ToolreelError('usage', '--mcp: the server lists no tools');
  const text = `${stringifyJson({ tools }, 2)}\n`;
  return { manifest: manifestFromTools(tools), path: MANIFEST_PATH, text, upstream };
}
