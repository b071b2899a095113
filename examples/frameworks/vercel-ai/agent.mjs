import { text } from 'node:stream/consumers';
import { openai } from '@ai-sdk/openai';
import { stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const onIssue = (description, method, body) =>
  tool({
    description,
    inputSchema: z.object({ number: z.number() }),
    async execute({ number }) {
      const url = `${process.env.TRACKER_URL}/issues/${number}`;
      const headers = { 'content-type': 'application/json' };
      return (await fetch(url, { method, headers, body: JSON.stringify(body) })).json();
    },
  });

const reply = streamText({
  model: openai('gpt-4.1-mini'),
  prompt: await text(process.stdin),
  tools: {
    get_issue: onIssue('Read an issue', 'GET'),
    close_issue: onIssue('Close an issue', 'PATCH', { state: 'closed' }),
    delete_issue: onIssue('Delete an issue', 'DELETE'),
  },
  stopWhen: stepCountIs(8),
});
console.log(await reply.text);
