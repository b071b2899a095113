import { namesAmong } from '../../base/json/large.js';
import { objectAt, objectsAt, textAt } from '../../base/json/paths.js';
import { isObject, type JsonObject } from '../../base/json/value.js';
import type { CallName } from '../../project/rules/call-names.js';
import type { ParsedRequest } from './call.js';
import { READ_METHODS, saysChange } from './effect.js';
import { mutationFieldsIn } from './graphql.js';
import { headerValue } from './wire.js';

// Many APIs have one URL, and say in the request what to do. Replay needs no name for such a call, but a rule does.

const ACTION_FIELDS = ['action', 'Action', 'act', 'cmd', 'command', 'op', 'operation', 'do', 'method'];
const BATCH_FIELDS = ['requests', 'batch', 'batchRequests', 'compositeRequest'];
const TELLING_FIELDS = new Set([...ACTION_FIELDS, ...BATCH_FIELDS, 'operationName', 'tool', 'name', 'body']);
const NAME = /^[\w.-]+$/;
const ONE_URL = /(?:^|\/(?:api|rpc|ajax|v\d+)|\.(?:php|aspx?|cgi|do))\/?$/i;
/** XML-RPC's method, or the first element in a SOAP body. */
const XML_PROCEDURE = /<methodName>\s*([\w.]+)|<(?:[\w-]+:)?Body\b[^<>]*>\s*<(?:[\w-]+:)?(\w+)/;

/** A quick test that spares most requests all the rest. A body that is no object is the field `body`. */
export function mayHoldInnerCalls(fields: JsonObject): boolean {
  if (namesAmong(fields, TELLING_FIELDS).length > 0) return true;
  return typeof fields.query === 'string' && fields.query.includes('mutation');
}

/** The change that fields such as `action=delete` ask for. */
export function changeAskedIn(fields: JsonObject): string | undefined {
  const values = ACTION_FIELDS.map((name) => fields[name]);
  return values.find(
    (value): value is string => typeof value === 'string' && NAME.test(value) && saysChange(value),
  );
}

/** Where such a field names the operation, whatever it says. In `/audit?action=refund` it is data. */
function actionsIn({ request, path, query }: ParsedRequest, fields: JsonObject): string[] {
  return ACTION_FIELDS.flatMap((field) => {
    if (fields[field] === undefined) return [];
    const isOperation =
      field === 'Action' ||
      ONE_URL.test(path) ||
      (!READ_METHODS.has(request.method) && (query[field] !== undefined || /\/\d+$/.test(path)));
    return [query[field], fields[field]]
      .flat()
      .filter((value) => typeof value === 'string')
      .filter((value) => NAME.test(value) && (isOperation || saysChange(value)));
  });
}

function procedureNames({ request, body }: ParsedRequest): (string | undefined)[] {
  if (body.format !== 'text') return [];
  const action = headerValue(request.headers, 'soapaction');
  return [XML_PROCEDURE.exec(String(body.value))?.slice(1).join(''), action && /(\w+)"?$/.exec(action)?.[1]];
}

/** The operations that a request names outside any protocol that Toolreel matches by. */
export function innerOperations(message: ParsedRequest, fields: JsonObject): CallName[] {
  const { request, body } = message;
  if (body.format === 'none' && !request.target.includes('?')) return [];
  const names = [
    ...procedureNames(message),
    ...actionsIn(message, fields),
    headerValue(request.headers, 'x-amz-target'),
  ];
  const given = fields.arguments ?? fields.args ?? fields.input ?? fields.variables;
  // A persisted GraphQL operation has only its name, and a dispatcher takes a tool's.
  const dispatched =
    textAt(fields, 'operationName') ??
    textAt(fields, 'tool') ??
    (isObject(given) ? textAt(fields, 'name') : undefined);
  return [
    ...[...new Set(names)].flatMap((tool) => (tool ? [{ tool, args: fields }] : [])),
    ...(dispatched ? [{ tool: dispatched, args: objectAt(given) }] : []),
    ...mutationFieldsIn(message).map(({ name, args }) => ({ tool: name, args })),
  ];
}

/** The requests of a REST batch, as Microsoft Graph, OData and Salesforce take them. */
export function batchedRequests(fields: JsonObject): { method: string; path: string; args: JsonObject }[] {
  const items = BATCH_FIELDS.flatMap((name) => (fields[name] === undefined ? [] : objectsAt(fields, name)));
  return items.flatMap((item) => {
    const [method, url] = [
      textAt(item, 'method'),
      textAt(item, 'url') ?? textAt(item, 'path') ?? textAt(item, 'relative_url'),
    ];
    const path = url && URL.parse(url, 'http://batch/')?.pathname;
    return method && path ? [{ method: method.toUpperCase(), path, args: objectAt(item.body) }] : [];
  });
}
