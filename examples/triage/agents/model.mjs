// A tool-calling loop for any endpoint that speaks OpenAI's Chat Completions.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { callTool } from './tools.mjs';

const MAX_STEPS = 8;
const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLREEL_MODEL } = process.env;
const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const tools = JSON.parse(read('../manifests/ops.json'));

async function complete(messages) {
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify({ model: TOOLREEL_MODEL, messages, tools }),
  });
  if (!response.ok) throw new Error(`the model answered ${response.status}: ${await response.text()}`);
  return (await response.json()).choices[0].message;
}

/** A model that writes broken arguments is told so, and may try again. */
function resultOf({ name, arguments: args }) {
  try {
    return callTool(encodeURIComponent(name), JSON.parse(args));
  } catch (error) {
    return { error: `the arguments are not JSON: ${error.message}` };
  }
}

async function triage(alert) {
  const messages = [
    { role: 'system', content: read('prompt.md') },
    { role: 'user', content: alert },
  ];
  for (let step = 0; step < MAX_STEPS; step++) {
    const message = await complete(messages);
    if (!message.tool_calls?.length) return message.content ?? '';
    messages.push(message);
    for (const call of message.tool_calls) {
      const content = JSON.stringify(await resultOf(call.function));
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  throw new Error(`no diagnosis after ${MAX_STEPS} steps`);
}

const answer = await triage(await text(process.stdin));
// Some models put a code fence around JSON, whatever they are told.
console.log(/\{.*\}/s.exec(answer)?.[0] ?? answer);
