import assert from 'node:assert/strict';
import { request } from 'undici';
import { answerBody } from '../workload.mjs';
import { command, project, session } from './measure.mjs';
import { JSON_TYPE, range, startApi } from './traffic.mjs';

const headers = { ...JSON_TYPE, authorization: 'Bearer bench-key-0123456789' };
const tools = [{ type: 'function', function: { name: 'search', parameters: { type: 'object' } } }];

function turn(n) {
  const asked = {
    id: `call_${n}`,
    type: 'function',
    function: { name: 'search', arguments: `{"page":${n}}` },
  };
  return { role: 'assistant', content: null, tool_calls: [asked] };
}

async function converse(url, turns) {
  const messages = [{ role: 'user', content: 'Find it.' }];
  for (const n of range(turns)) {
    const body = JSON.stringify({ model: 'bench', tools, messages });
    const answer = await request(`${url}/v1/chat/completions`, { method: 'POST', headers, body });
    assert.deepEqual((await answer.body.json()).choices[0].message, turn(n));
    messages.push(turn(n), { role: 'tool', tool_call_id: `call_${n}`, content: answerBody(`page ${n}`) });
  }
}

/** Every turn sends the whole conversation again, so ten times the turns are a hundred times the bytes. */
async function measure(size) {
  const api = await startApi((body) => {
    const message = turn((JSON.parse(body).messages.length - 1) / 2);
    const usage = { prompt_tokens: 100, completion_tokens: 10 };
    return JSON.stringify({ object: 'chat.completion', model: 'bench', choices: [{ message }], usage });
  });
  const dir = project({ upstreams: { llm: { kind: 'model', url: `${api}/v1`, replay: 'recorded' } } });
  const agent = ({ url }) => converse(url, size);
  const label = 'A model conversation of N turns (N² bytes)';
  return {
    [`${label}: record`]: await session(dir, ['record'], agent),
    [`${label}: replay`]: await session(dir, ['replay'], agent),
    [`${label}: \`trajectory\``]: await command(dir, ['trajectory'], /search/),
  };
}

export const benchmarks = { models: { size: 30, measure } };
