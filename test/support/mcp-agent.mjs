// An agent that starts `toolreel mcp --upstream NAME` for each NAME, with the official client, which strips the
// environment. It makes the calls given as JSON on stdin, by upstream, and prints the answers.
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const toolreel = fileURLToPath(new URL('../../dist/toolreel.js', import.meta.url));
const calls = JSON.parse(await text(process.stdin));
const answers = [];
for (const name of process.argv.slice(2)) {
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [toolreel, 'mcp', '--upstream', name],
      cwd: '/',
    }),
  );
  await client.listTools();
  for (const [tool, args] of calls[name])
    answers.push((await client.callTool({ name: tool, arguments: args })).content[0].text);
  await client.close();
}
console.log(JSON.stringify(answers));
