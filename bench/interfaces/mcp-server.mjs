// An MCP server with one tool. Run as a program, it serves stdio.
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { answerBody } from '../workload.mjs';

export const SERVER_FILE = fileURLToPath(import.meta.url);

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'bench', version: '1' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'search', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }],
  }),
  'tools/call': (params) => ({ content: [{ type: 'text', text: answerBody(params.arguments.query) }] }),
};

export function replyTo({ id, method, params }) {
  return id === undefined ? undefined : { jsonrpc: '2.0', id, result: RESULTS[method](params) };
}

if (process.argv[1] === SERVER_FILE) {
  for await (const line of createInterface(process.stdin)) {
    const reply = replyTo(JSON.parse(line));
    if (reply) console.log(JSON.stringify(reply));
  }
}
