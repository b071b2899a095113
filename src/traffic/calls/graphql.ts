import {
  type DocumentNode,
  type FieldNode,
  getOperationAST,
  Kind,
  type OperationDefinitionNode,
  parse,
  print,
  type SelectionSetNode,
  valueFromASTUntyped,
} from 'graphql';
import { objectAt, textAt } from '../../base/json/paths.js';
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
const OPENING = /^[\s,]*(?:query\b|mutation\b|subscription\b|fragment\b|[{#"])/;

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
  if (body.format === 'form') return body.value;
  return body.format === 'none' ? withParsedVariables(query) : null;
}

function withParsedVariables(envelope: JsonObject): JsonObject {
  const { variables } = envelope;
  return typeof variables === 'string'
    ? { ...envelope, variables: tryParseJson(variables) ?? variables }
    : envelope;
}

/** The variables as the server sees them: one that is not given has its default. */
function variablesOf(
  envelope: JsonObject,
  { variableDefinitions = [] }: OperationDefinitionNode,
): JsonObject {
  const defaults = variableDefinitions.flatMap(({ variable, defaultValue }) =>
    defaultValue ? [[variable.name.value, valueFromASTUntyped(defaultValue)]] : [],
  );
  return { ...Object.fromEntries(defaults), ...objectAt(withParsedVariables(envelope).variables) };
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

  const variables = variablesOf(envelope, operation);
  const fields = rootFields(parsed.document, operation.selectionSet);
  const label = operation.name?.value;
  const named = label ? [{ name: label, args: variables, isLabel: true }] : [];
  const writes = operation.operation === 'mutation';
  return {
    operations: [...named, ...fields.map((field) => ({ ...fieldOperation(field, variables), label }))],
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

function understandBatch(items: Json[], path: string): Understanding | undefined {
  // A long list of data must cost no second list.
  let read: ReturnType<typeof understandOne>[] | undefined;
  for (const [at, item] of items.entries()) {
    const one = understandOne(item, path);
    if (one) read ??= Array.from({ length: at });
    read?.push(one);
  }
  if (!read) return undefined;
  // A server answers a malformed item with an error, and runs the others.
  return {
    operations: read.flatMap((one) => one?.operations ?? []),
    isBatch: true,
    effect: read.every((one) => one?.effect === 'read') ? 'read' : 'write',
    keyed: { body: read.map((one, at) => one?.body ?? (items[at] as Json)) },
  };
}

function understandEnvelope(message: ParsedRequest): Understanding | undefined {
  const envelope = envelopeOf(message);
  if (Array.isArray(envelope)) return understandBatch(envelope, message.path);
  const one = understandOne(envelope, message.path);
  const inQuery = message.body.format === 'none' ? { query: {} } : {};
  return one && { ...one, keyed: { body: one.body, ...inQuery }, argsAt: ['variables'] };
}

/** Operations that some servers also run: those in the URL beside a body, and those of a file upload. */
function operationsElsewhere({ query, body, path }: ParsedRequest): Understanding | undefined {
  const upload = body.format === 'form' ? textAt(body.value, 'operations') : undefined;
  if (upload) return understandBatch([tryParseJson(upload) ?? null].flat(), path);
  const isSplit =
    body.format !== 'none' && (query.query ?? query.variables ?? query.operationName) !== undefined;
  return isSplit ? understandBatch([{ ...objectAt(body.value), ...query }], path) : undefined;
}

/**
 * What a mutation may run beside its known root fields: the fields below them that take arguments, as in
 * `orders { delete(id: 7) }`. Also the root fields, where the request is not certain enough to be matched as GraphQL.
 */
export function mutationFieldsIn({ body, query }: ParsedRequest): Operation[] {
  if (body.format === 'text') return mutationFieldsOf({ query: body.value });
  const items = Array.isArray(body.value) ? body.value : [body.value];
  return items.flatMap((item) => mutationFieldsOf({ ...query, ...objectAt(item) }));
}

function mutationFieldsOf(envelope: JsonObject): Operation[] {
  const text = textAt(envelope, 'query');
  const document = text?.includes('mutation') && OPENING.test(text) ? parseQuery(text)?.document : undefined;
  if (!document || isDeeperThan(MAX_JSON_DEPTH, text as string)) return [];
  const chosen = getOperationAST(document, textAt(envelope, 'operationName'));
  return (chosen ? [chosen] : document.definitions).flatMap((operation) => {
    if (operation.kind !== Kind.OPERATION_DEFINITION || operation.operation !== 'mutation') return [];
    const roots = rootFields(document, operation.selectionSet);
    const below = roots.flatMap(({ selectionSet, arguments: given }) =>
      selectionSet && !given?.length ? rootFields(document, selectionSet) : [],
    );
    const variables = variablesOf(envelope, operation);
    return [...roots, ...below.filter((field) => field.arguments?.length)].map((field) =>
      fieldOperation(field, variables),
    );
  });
}

/** A quick test that spares most JSON requests the rest. */
function mayHoldQuery({ request, body: { format, value } }: ParsedRequest): boolean {
  if (format !== 'json' || !isObject(value) || request.target.includes('?')) return true;
  return typeof value.query === 'string' && OPENING.test(value.query);
}

export const graphql: Protocol = {
  name: 'graphql',
  understand(message) {
    if (!mayHoldQuery(message)) return undefined;
    const [usual, elsewhere] = [understandEnvelope(message), operationsElsewhere(message)];
    if (!elsewhere) return usual;
    return {
      operations: [...(usual?.operations ?? []), ...(elsewhere.operations ?? [])],
      isBatch: true,
      effect: usual?.effect === 'write' ? 'write' : elsewhere.effect,
    };
  },
};
