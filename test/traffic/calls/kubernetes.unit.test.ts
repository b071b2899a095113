import fc from 'fast-check';
import { expect, test } from 'vitest';
import { kubernetesBytes, kubernetesObjectIn } from '../../../src/traffic/calls/conventions/kubernetes.js';
import { editResponse } from '../../../src/traffic/values/messages.js';
import { resolving } from '../../support/calls.js';

// What kubectl 1.34 sent to create a ConfigMap, and what the API server answered.
const REQUEST = Buffer.from(
  'azhzAAoPCgJ2MRIJQ29uZmlnTWFwEkgKIQoRaW5jaWRlbnQtZDBiNmM5OGESABoAIgAqADIAOABCABIjCgdzdW1tYXJ5EhhPdXQgb2YgbWVtb3J5IHVuZGVyIGxvYWQaACIA',
  'base64',
);
const ANSWER = Buffer.from(
  'azhzAAoPCgJ2MRIJQ29uZmlnTWFwEtkBCrEBChFpbmNpZGVudC1kMGI2Yzk4YRIAGgdkZWZhdWx0IgAqJDgxZTdlOTRlLWYyNTgtNGRiYy05YWRiLTNlZDg1YmM0YTgxYTICODM4AEIICK7H7tkGEACKAVgKDmt1YmVjdGwtY3JlYXRlEgZVcGRhdGUaAnYxIggIrsfu2QYQADIIRmllbGRzVjE6JAoieyJmOmRhdGEiOnsiLiI6e30sImY6c3VtbWFyeSI6e319fUIAEiMKB3N1bW1hcnkSGE91dCBvZiBtZW1vcnkgdW5kZXIgbG9hZBoAIgA=',
  'base64',
);

const SENT = kubernetesObjectIn(REQUEST);
const create = (body, tools = {}) => resolving(tools)('POST /configmaps', { body });

test('a protobuf request has the args that its JSON would have', () => {
  expect(create(REQUEST).args).toMatchObject({
    kind: 'ConfigMap',
    metadata: { name: expect.stringMatching(/^incident-/) },
    data: { summary: expect.stringContaining('memory') },
  });
});

test('ignore reaches one field of it, and the others still count', () => {
  const tools = { 'POST /configmaps': { ignore: ['data.summary'] } };
  const keyWith = (change) => create(kubernetesBytes({ ...SENT, ...change }), tools).key;
  expect(keyWith({ data: { summary: 'Other words' } })).toBe(keyWith({}));
  expect(keyWith({ metadata: { name: 'other' } })).not.toBe(keyWith({}));
});

test('a value in an answer is replaced by one of another length, and the rest stays', () => {
  const summary = 'A much longer text. '.repeat(20);
  const { body } = editResponse({ status: 201, headers: [], body: ANSWER }, ({ name, form }) =>
    name === 'summary' && form === 'text' ? summary : undefined,
  );
  expect(kubernetesObjectIn(body)).toEqual({ ...kubernetesObjectIn(ANSWER), data: { summary } });
});

test('a damaged body is read only if it can be written back to the byte', () => {
  const damage = fc.tuple(fc.nat(ANSWER.length - 1), fc.nat(255));
  const holds = ([at, byte]) => {
    const damaged = Buffer.from(ANSWER).fill(byte, at, at + 1);
    const object = kubernetesObjectIn(damaged);
    return !object || kubernetesBytes(object).equals(damaged);
  };
  fc.assert(fc.property(damage, holds), { seed: 1, numRuns: 200 });
});
