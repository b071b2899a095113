import type { Json, JsonObject } from '../../base/json/value.js';
import type { ListPage } from '../../project/manifest/listing.js';
import { bodyValue } from '../calls/body.js';
import type { StoredCall, TakeFile } from '../recordings/format.js';
import { bodyBytes } from '../recordings/stored-body.js';
import { responseOf } from '../recordings/stored-call.js';
import { listPage } from './listing.js';
import { valuesIn } from './messages.js';

/** The JSON-RPC messages in a stored request, if any. */
export function rpcValuesOf({ request }: StoredCall): JsonObject[] {
  const { text, parts } = request;
  const mayBeRpc =
    parts ?? (typeof text === 'string' ? [text] : text)?.some((line) => line.includes('jsonrpc'));
  const bytes = request.json === undefined && mayBeRpc ? bodyBytes(request) : undefined;
  const body = bytes?.includes('"jsonrpc"') ? bodyValue(bytes, []) : (request.json as Json | undefined);
  return body === undefined ? [] : valuesIn(body).filter(({ jsonrpc }) => jsonrpc !== undefined);
}

export function listPageAt(take: TakeFile, position: number): ListPage | undefined {
  const request = rpcValuesOf(take.calls[position] as StoredCall).find(
    ({ method }) => method === 'tools/list',
  );
  const response = request && responseOf(take, position);
  return response && listPage(request, response);
}
