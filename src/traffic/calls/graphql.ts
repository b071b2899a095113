import {
  type DocumentNode,
  type FieldNode,
  getOperationAST,
  Kind,
  parse,
  print,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import {
  isDeeperThan,
  isObject,
  type Json,
  type JsonObject,
  JsonTooDeep,
  MAX_JSON_DEPTH,
  tryParseJson,
} from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import type { Operation, ParsedRequest, Protocol, Understanding } from './call.js';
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

function envelopeOf({ request, query, body }: ParsedRequest): Json {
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

/** Also those behind fragments, so that none can slip past a policy. */
function rootFields({ definitions }: DocumentNode, root: SelectionSetNode): FieldNode[] {
  const fragments = new Map(
    definitions.flatMap((one) => (one.kind === Kind.FRAGMENT_DEFINITION ? [[one.name.value, one]] : [])),
  );
  const fields: FieldNode[] = [];
  const sets = new Set([root]);
  for (const { selections } of sets) {
    for (const selection of selections) {
      if (selection.kind === Kind.FIELD) fields.push(selection);
      else if (selection.kind === Kind.INLINE_FRAGMENT) sets.add(selection.selectionSet);
      else sets.add(fragments.get(selection.name.value)?.selectionSet ?? root);
    }
  }
  return fields;
}

function understandOne(envelope: Json, path: string): (Understanding & { body: JsonObject }) | undefined {
  if (!isObject(envelope) || typeof envelope.query !== 'string' || !OPENING.test(envelope.query))
    return undefined;
  // A search for the text "{ a }" is no GraphQL query.
  const isEndpoint = /g(raph)?ql/i.test(path);
  if (/search/i.test(path) && !isEndpoint) return undefined;
  const parsed =
    isEndpoint || Object.keys(envelope).every((key) => ENVELOPE.has(key))
      ? parseQuery(envelope.query)
      : undefined;
  const chosen =
    typeof envelope.operationName === 'string' && envelope.operationName ? envelope.operationName : undefined;
  const operation = parsed && getOperationAST(parsed.document, chosen);
  if (!parsed || !operation) return undefined;
  // Its literals become the call's args.
  if (isDeeperThan(MAX_JSON_DEPTH, envelope.query)) throw new JsonTooDeep();

  const variables = isObject(envelope.variables) ? envelope.variables : {};
  const fields = rootFields(parsed.document, operation.selectionSet);
  const named = operation.name ? [{ name: operation.name.value, args: variables }] : [];
  const writes = operation.operation === 'mutation';
  return {
    operations: [...named, ...fields.map((field) => fieldOperation(field, variables))],
    isBatch: fields.length > 1,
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
