import { expect, test } from 'vitest';
import { inferenceAdvice } from '../../../../src/traffic/calls/model/inference.js';
import { resolving } from '../../../support/calls.js';

const call = resolving({}, { kind: 'model' });
const prompt = { model: 'm', messages: [{ role: 'user', content: 'hi' }] };
const kindOf = (line) => call(line, line.startsWith('POST') ? { json: prompt } : {}).kind;

test.each([
  'POST /v1/chat/completions',
  'POST /openai/deployments/files/chat/completions?api-version=1',
  'POST /v1/responses',
  'GET /v1/responses/resp_1',
  'POST /v1/embeddings',
  'POST /v1/messages/count_tokens',
  'POST /v1beta/models/gemini:streamGenerateContent?alt=sse',
  'POST /v1beta/interactions',
  'POST /model/anthropic.claude-v2%3A1/converse-stream',
  'POST /api/chat',
  'GET /api/tags',
  'POST /v2/rerank',
  'GET /v1/models',
  'GET /v1/models/gpt-4.1',
  'POST /v1/acct/gw/anthropic/v1/messages',
  'POST /openai/responses?api-version=1',
  'POST /serving-endpoints/llama/invocations',
  'POST /generate_stream',
])('%s is for inference', (line) => expect(kindOf(line)).toBe('model'));

test.each([
  'POST /gateway/ask',
  'POST /v1/workflows/w/run',
  'POST /v1/invoices/generate',
  'DELETE /v1/files/f1',
  'GET /v1/files',
  'POST /v1/fine_tuning/jobs',
  'POST /v1/messages/batches',
  'POST /v1/threads/t1/messages',
  'POST /v1/assistants',
  'POST /v1/videos',
  'POST /v1/models/m/finetune',
  'POST /v1/surveys/7/responses',
  'POST /v1beta/cachedContents',
  'POST /v1beta/models/gemini:batchGenerateContent',
  'POST /api/create',
  'DELETE /v1/models/ft:m',
  'DELETE /v1/responses/resp_1',
  'GET /v1/models/ft?_method=DELETE',
  'POST /v1/chat/completions/../../files',
])('%s is a tool call', (line) => expect(kindOf(line)).toBe('tool'));

test('a body that only names a model is no prompt', () => {
  expect(call('POST /api/pull', { json: { model: 'm' } })).toMatchObject({ kind: 'tool', effect: 'write' });
});

test('a path that other APIs have too needs a prompt', () => {
  expect(call('POST /v1/rooms/lobby/messages', { json: { text: 'hi' } }).kind).toBe('tool');
});

test('a prompt on an unknown path is inference once the path is declared as its miss advises', () => {
  const send = (resolve, path) => resolve(`POST ${path}`, { json: prompt });
  const upstream = {
    name: 'llm',
    kind: 'model' as const,
    origin: '',
    basePath: '/v1',
    liveInReplay: true,
    ignore: [],
  };
  const advice = inferenceAdvice(send(call, '/v1/ask?stream=1'), upstream) ?? '';
  const advised = JSON.parse(/inference: (\[.*\])/.exec(advice)[1]);
  const declared = resolving({}, { ...upstream, inference: [...advised, '/agents/{id}/chat'] });
  const kinds = ['/v1/ask', '/v1/agents/a/chat', '/v1/ask/save'].map((path) => send(declared, path).kind);
  expect(kinds).toEqual(['model', 'model', 'tool']);
});
