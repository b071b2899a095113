import { firstNames } from '../../base/json/large.js';
import { jsonBytes } from '../../base/json/source-bytes.js';
import { isObject } from '../../base/json/value.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { WireRequest } from './wire.js';

type LoggedRequest = NonNullable<TrajectoryEntry['request']>;

function bytesOf({ body, headers }: LoggedRequest): Buffer {
  if (body === undefined) return Buffer.alloc(0);
  if (typeof body === 'string') return Buffer.from(body);
  const isJson = Object.entries(headers).some(
    ([name, value]) => /^content-type$/i.test(name) && /json/.test(value),
  );
  if (!isJson && isObject(body) && firstNames(body, 2).join() === 'base64')
    return Buffer.from(String(body.base64), 'base64');
  return jsonBytes(body);
}

/** A trajectory's request as it would be sent. Its JSON has lost its spacing, which no key counts. */
export function loggedRequest(request: LoggedRequest): WireRequest {
  const { method, url, headers } = request;
  return { method, target: url, headers: Object.entries(headers), body: bytesOf(request) };
}
