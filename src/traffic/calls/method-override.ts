import { namesAmong } from '../../base/json/large.js';
import { isObject } from '../../base/json/value.js';
import type { ParsedRequest } from './call.js';

const OVERRIDE_HEADER = /^x-(?:http-)?method(?:-override)?$/i;
const OVERRIDE_FIELDS = new Set([
  '_method',
  '_METHOD',
  '_HttpMethod',
  'x-http-method-override',
  '$httpMethod',
]);

/** The other methods that a request asks to be taken for. The server may or may not go along. */
export function overridingMethods({ request, query, body }: ParsedRequest): string[] {
  const asked: string[] = [];
  for (const [name, value] of request.headers)
    if (OVERRIDE_HEADER.test(name)) asked.push(...value.split(','));
  for (const fields of isObject(body.value) ? [query, body.value] : [query])
    for (const name of namesAmong(fields, OVERRIDE_FIELDS))
      asked.push(...[fields[name]].flat().filter((value) => typeof value === 'string'));
  if (asked.length === 0) return asked;
  const methods = new Set(asked.map((method) => method.trim().toUpperCase()));
  return [...methods].filter((method) => /^[A-Z]+$/.test(method) && method !== request.method);
}
