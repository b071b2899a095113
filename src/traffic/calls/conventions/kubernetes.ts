import type { JsonObject } from '../../../base/json/value.js';
import { isObject } from '../../../base/json/value.js';
import { type MessageSchema, messageBytes, messageIn } from './protobuf.js';

// Kubernetes' Go clients send and ask for protobuf. Read as JSON, it is matched, redacted and renamed like the rest.

const MAGIC = Buffer.from('k8s\0');

const ENVELOPE: MessageSchema = {
  1: ['type', { 1: ['apiVersion', 'text'], 2: ['kind', 'text'] }],
  2: ['object', 'bytes'],
  3: ['contentEncoding', 'text'],
  4: ['contentType', 'text'],
};
const TIME: MessageSchema = { 1: ['seconds'], 2: ['nanos'] };
const OBJECT_METADATA: MessageSchema = {
  1: ['name', 'text'],
  2: ['generateName', 'text'],
  3: ['namespace', 'text'],
  4: ['selfLink', 'text'],
  5: ['uid', 'text'],
  6: ['resourceVersion', 'text'],
  7: ['generation'],
  8: ['creationTimestamp', TIME],
  9: ['deletionTimestamp', TIME],
  11: ['labels', 'text map'],
  12: ['annotations', 'text map'],
  13: ['ownerReferences', { 1: ['kind', 'text'], 3: ['name', 'text'], 4: ['uid', 'text'] }],
  14: ['finalizers', 'text'],
  17: ['managedFields', { 1: ['manager', 'text'], 2: ['operation', 'text'], 4: ['time', TIME] }],
};
const LIST_METADATA: MessageSchema = { 2: ['resourceVersion', 'text'], 3: ['continue', 'text'] };
const OBJECT: MessageSchema = { 1: ['metadata', OBJECT_METADATA] };

const KINDS = new Map<string, MessageSchema>([
  ['ConfigMap', { ...OBJECT, 2: ['data', 'text map'], 3: ['binaryData', 'bytes map'] }],
  ['Secret', { ...OBJECT, 2: ['data', 'bytes map'], 3: ['type', 'text'], 4: ['stringData', 'text map'] }],
  [
    'Status',
    {
      1: ['metadata', LIST_METADATA],
      2: ['status', 'text'],
      3: ['message', 'text'],
      4: ['reason', 'text'],
      5: ['details', { 1: ['name', 'text'], 6: ['uid', 'text'] }],
      6: ['code'],
    },
  ],
  [
    'TokenRequest',
    {
      ...OBJECT,
      3: ['status', { 1: ['token', 'text'], 2: ['expirationTimestamp', { 1: ['expiresAt'], 2: ['nanos'] }] }],
    },
  ],
  ['DeleteOptions', {}],
]);

function schemaOf(kind: string): MessageSchema {
  if (!kind.endsWith('List')) return KINDS.get(kind) ?? OBJECT;
  return { 1: ['metadata', LIST_METADATA], 2: ['items', KINDS.get(kind.slice(0, -4)) ?? OBJECT] };
}

export function kubernetesBytes({ apiVersion = '', kind = '', ...object }: JsonObject): Buffer {
  const envelope = {
    type: { apiVersion, kind },
    object: messageBytes(object, schemaOf(String(kind))).toString('base64'),
    contentEncoding: '',
    contentType: '',
  };
  return Buffer.concat([MAGIC, messageBytes(envelope, ENVELOPE)]);
}

/** Undefined for any other body, and for one that would not be written back to the byte. */
export function kubernetesObjectIn(bytes: Buffer): JsonObject | undefined {
  if (bytes[0] !== MAGIC[0] || !bytes.subarray(0, MAGIC.length).equals(MAGIC)) return undefined;
  const { type, object } = messageIn(bytes.subarray(MAGIC.length), ENVELOPE) ?? {};
  if (!isObject(type) || typeof object !== 'string') return undefined;
  const fields = messageIn(Buffer.from(object, 'base64'), schemaOf(String(type.kind)));
  const whole = fields && { ...type, ...fields };
  return whole && kubernetesBytes(whole).equals(bytes) ? whole : undefined;
}
