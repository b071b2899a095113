import { expect, test } from 'vitest';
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
  'POST /gateway/ask',
])('%s is for inference', (line) => expect(kindOf(line)).toBe('model'));

test.each([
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
