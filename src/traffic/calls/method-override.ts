import { valueAt } from '../../base/json/value.js';
import type { ParsedRequest } from './call.js';

const OVERRIDE_HEADER = /^x-(?:http-)?method(?:-override)?$/i;
const OVERRIDE_FIELDS = ['_method', '_METHOD', '_HttpMethod', 'x-http-method-override', '$httpMethod'];

/** The other methods that a request asks to be taken for. The server may or may not go along. */
export function overridingMethods({ request, query, body }: ParsedRequest): string[] {
  const asked: string[] = [];
  for (const [name, value] of request.headers)
    if (OVERRIDE_HEADER.test(name)) asked.push(...value.split(','));
  for (const name of OVERRIDE_FIELDS) {
    const given = [valueAt(query, name), valueAt(body.value, name)];
    if (given[0] === undefined && given[1] === undefined) continue;
    asked.push(...given.flat().filter((value) => typeof value === 'string'));
  }
  if (asked.length === 0) return asked;
  const methods = new Set(asked.map((method) => method.trim().toUpperCase()));
  return [...methods].filter((method) => /^[A-Z]+$/.test(method) && method !== request.method);
}
