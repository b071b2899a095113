import { isObject, type JsonObject } from '../../base/json/value.js';
import type { ParsedRequest, Protocol } from './call.js';
import { AWS_READ } from './conventions/known.js';
import { headerValue } from './wire.js';

const OPERATION = /^[A-Z][A-Za-z\d]+$/;

/** The JSON protocols name the operation in a header, and the Query protocol in a field beside the API's date. */
function operationIn({ request, path }: ParsedRequest, { Action, Version }: JsonObject): string | undefined {
  const target =
    headerValue(request.headers, 'x-amz-target') ?? /^\/service\/[^/]+\/operation\/(\w+)$/.exec(path)?.[1];
  if (target) return target.slice(target.lastIndexOf('.') + 1).trim();
  const isDated = typeof Version === 'string' && /^\d{4}-\d\d-\d\d$/.test(Version);
  return isDated && typeof Action === 'string' && OPERATION.test(Action) ? Action : undefined;
}

/** AWS's APIs that send every call to one URL. */
export const aws: Protocol = {
  name: 'aws',
  understand(message) {
    const { request, query, body } = message;
    if (request.method !== 'POST' && request.method !== 'GET') return undefined;
    const mayName = query.Action !== undefined || body.format === 'form';
    const inBody = isObject(body.value) && body.format !== 'bytes' ? body.value : {};
    const name = operationIn(message, mayName ? { ...query, ...inBody } : query);
    if (!name) return undefined;
    const fields = { ...query, ...inBody };
    const { Action: _action, Version: _version, ...parameters } = fields;
    return {
      operations: [{ name, args: fields.Action === name ? parameters : fields }],
      namedUnlessBound: true,
      effect: AWS_READ.test(name) ? 'read' : 'write',
    };
  },
};
