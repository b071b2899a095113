import { withModelTraffic } from '../../src/traffic/calls/model/enrich.js';

const base = { outcome: 'live', status: 200, decision: 'allow' };

/** A turn of OpenAI Chat. `asks` and `results` are by the call's id. */
export function chatTurn({ asks = {}, results = {}, prompt = 'Help.', tools = [], ...more } = {}) {
  const tool_calls = Object.entries(asks).map(([id, [name, args = {}]]) => ({
    id,
    function: { name, arguments: JSON.stringify(args) },
  }));
  const answers = Object.entries(results).map(([tool_call_id, content]) => ({
    role: 'tool',
    tool_call_id,
    content: JSON.stringify(content),
  }));
  const body = {
    messages: [{ role: 'user', content: prompt }, ...answers],
    tools: tools.map((tool) => ({
      type: 'function',
      function: typeof tool === 'string' ? { name: tool } : tool,
    })),
  };
  return {
    ...base,
    upstream: 'llm',
    kind: 'model',
    tool: 'POST /v1/chat/completions',
    args: {},
    effect: 'read',
    request: { method: 'POST', url: '/v1/chat/completions', headers: {}, body },
    result: { choices: [{ message: { tool_calls } }] },
    ...more,
  };
}

/** A call that passed the proxy. */
export function sentCall(tool, args = {}, more = {}) {
  const effect = /^(GET |get_)/.test(tool) ? 'read' : 'write';
  return { ...base, upstream: 'shop', kind: 'tool', tool, args, effect, result: {}, ...more };
}

export function trajectoryFrom(...entries) {
  const numbered = entries.map((entry, at) => ({ seq: at + 1, ...entry }));
  return withModelTraffic(numbered, { upstreams: [] });
}

/** The model asks for one tool, which sends these requests and gives this result. */
export function toolUse(name, args, requests = [], result = 'done') {
  return [chatTurn({ asks: { a: [name, args] } }), ...requests, chatTurn({ results: { a: result } })];
}
