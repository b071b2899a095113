import type { CallName } from '../../project/rules/call-names.js';
import type { Upstream } from '../calls/call.js';
import type { Header, WireRequest } from '../calls/wire.js';
import { modernHeaders, POST_HEADERS } from './eras.js';
import { rpcMessage } from './messages.js';

const mirrorsArgument = ([name]: Header): boolean => /^mcp-param-/i.test(name);

/** A `tools/call` to the endpoint of `like`, and with its credentials. */
export function toolCallRequest(
  { tool, args }: CallName,
  { basePath, manifest }: Upstream,
  like: WireRequest | undefined,
): WireRequest {
  const message = { id: 1, method: 'tools/call', params: { name: tool, arguments: args } };
  const schema = manifest?.tools.find(({ name }) => name === tool)?.inputSchema;
  const standing = (like?.headers ?? POST_HEADERS).filter((header) => !mirrorsArgument(header));
  return {
    method: 'POST',
    target: like?.target ?? (basePath || '/'),
    headers: [...standing, ...modernHeaders(message, schema).filter(mirrorsArgument)],
    body: Buffer.from(rpcMessage(message).text),
  };
}
