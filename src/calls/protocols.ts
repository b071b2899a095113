import { bodyValue } from './body.js';
import type { Protocol, Result } from './call.js';
import { graphql } from './graphql.js';
import { http } from './http.js';
import { jsonRpc } from './json-rpc.js';
import { mcp } from './mcp/protocol.js';
import type { WireResponse } from './wire.js';

/** The first that understands a request handles it; plain HTTP understands all. */
export const PROTOCOLS: readonly Protocol[] = [mcp, graphql, jsonRpc, http];

export function protocolNamed(name: string): Protocol {
  return PROTOCOLS.find((protocol) => protocol.name === name) ?? http;
}

export function resultOf(protocol: Protocol, response: WireResponse): Result {
  return protocol.resultOf?.(response) ?? { value: bodyValue(response.body, response.headers) };
}
