import { text } from 'node:stream/consumers';
import { ChatAnthropic } from '@langchain/anthropic';
import { MultiServerMCPClient } from '@langchain/mcp-adapters';
import { createAgent } from 'langchain';

const servers = new MultiServerMCPClient({
  memory: { transport: 'stdio', command: 'toolreel', args: ['mcp', '--upstream', 'tools'] },
});
try {
  const model = new ChatAnthropic({ model: 'claude-haiku-4-5', streaming: true });
  const agent = createAgent({ model, tools: await servers.getTools() });
  const { messages } = await agent.invoke({ messages: [await text(process.stdin)] });
  console.log(messages.at(-1).text);
} finally {
  await servers.close();
}
