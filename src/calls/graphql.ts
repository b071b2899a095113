import {
  type DocumentNode,
  type FieldNode,
  getOperationAST,
  Kind,
  parse,
  print,
  valueFromASTUntyped,
} from 'graphql';
import { isObject, type Json, type JsonObject, tryParseJson } from '../json/value.js';
import type { Message, Operation, Protocol, Understanding } from './call.js';
import { remembering } from './remember.js';
import { mediaTypeOf } from './wire.js';

const ENVELOPE = new Set(['query', 'variables', 'operationName', 'extensions']);
const OPENING = /^\s*(?:query\b|mutation\b|subscription\b|fragment\b|[{#])/;

/** `text` is the query with its spacing and comments evened out. */
const parseQuery = remembering((query: string): { document: DocumentNode; text: string } | undefined => {
  try {
    const document = parse(query, { noLocation: true, maxTokens: 100_000 });
    return { document, text: print(document) };
  } catch {
    return undefined;
  }
});

function envelopeOf({ request, query, body }: Message): Json {
  if (body.format === 'json') return body.value;
  if (body.format === 'text' && mediaTypeOf(request.headers) === 'application/graphql')
    return { query: body.value };
  if (body.format !== 'none') return null;
  return typeof query.variables === 'string'
    ? { ...query, variables: tryParseJson(query.variables) ?? query.variables }
    : query;
}

function fieldOperation(field: FieldNode, variables: JsonObject): Operation {
  const given = (field.arguments ?? []).map(({ name, value }) => [
    name.value,
    valueFromASTUntyped(value, variables),
  ]);
  return {
    name: field.name.value,
    args: Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  };
}

function understandOne(envelope: Json, path: string): (Understanding & { body: JsonObject }) | undefined {
  if (!isObject(envelope) || typeof envelope.query !== 'string' || !OPENING.test(envelope.query))
    return undefined;
  // A search for the text "{ a }" is no GraphQL query.
  if (/search/i.test(path) && !/g(raph)?ql/i.test(path)) return undefined;
  const parsed = Object.keys(envelope).every((key) => ENVELOPE.has(key))
    ? parseQuery(envelope.query)
    : undefined;
  const chosen =
    typeof envelope.operationName === 'string' && envelope.operationName ? envelope.operationName : undefined;
  const operation = parsed && getOperationAST(parsed.document, chosen);
  if (!parsed || !operation) return undefined;

  const variables = isObject(envelope.variables) ? envelope.variables : {};
  const fields = operation.selectionSet.selections.filter((selection) => selection.kind === Kind.FIELD);
  const named = operation.name ? [{ name: operation.name.value, args: variables }] : [];
  const writes = operation.operation === 'mutation';
  return {
    operations: [...named, ...fields.map((field) => fieldOperation(field, variables))],
    isBatch: operation.selectionSet.selections.length > 1,
    effect: writes ? 'write' : 'read',
    body: {
      ...envelope,
      query: parsed.text,
      variables: envelope.variables ?? {},
      operationName: operation.name?.value ?? null,
    },
  };
}

export const graphql: Protocol = {
  name: 'graphql',
  understand(message) {
    const envelope = envelopeOf(message);
    if (!Array.isArray(envelope)) {
      const one = understandOne(envelope, message.path);
      const inQuery = message.body.format === 'none' ? { query: {} } : {};
      return one && { ...one, keyed: { body: one.body, ...inQuery }, argsAt: ['variables'] };
    }
    const batch = envelope.flatMap((item) => understandOne(item, message.path) ?? []);
    if (batch.length === 0 || batch.length < envelope.length) return undefined;
    return {
      operations: batch.flatMap(({ operations }) => operations ?? []),
      isBatch: true,
      effect: batch.some(({ effect }) => effect === 'write') ? 'write' : 'read',
      keyed: { body: batch.map(({ body }) => body) },
    };
  },
};
