import type { Json } from '../../base/json/value.js';
import type { UpstreamKind } from '../../project/config/proxy.js';
import { mcp } from '../mcp/protocol.js';
import { aws } from './aws.js';
import { bodyValue } from './body.js';
import type { AnswerContent, Protocol } from './call.js';
import { graphql } from './graphql.js';
import { http } from './http.js';
import { jsonRpc } from './json-rpc.js';
import { oauth } from './oauth.js';
import { commandProtocol } from './own-tools/commands.js';
import { functionProtocol } from './own-tools/functions.js';
import type { WireResponse } from './wire.js';

/** The first that understands a request handles it; plain HTTP understands all. */
export const PROTOCOLS: readonly Protocol[] = [
  functionProtocol,
  commandProtocol,
  mcp,
  graphql,
  jsonRpc,
  aws,
  oauth,
  http,
];

export function protocolNamed(name: string): Protocol {
  return PROTOCOLS.find((protocol) => protocol.name === name) ?? http;
}

export function resultOf(protocol: Protocol, response: WireResponse): AnswerContent {
  return protocol.resultOf?.(response) ?? { value: bodyValue(response.body, response.headers) };
}

/** The protocol that an upstream of this kind speaks, where the kind says so. */
export function protocolOfKind(kind: UpstreamKind | undefined): Protocol {
  return PROTOCOLS.find(({ upstreamKind }) => kind && upstreamKind === kind) ?? http;
}

/** Every way to read a result: what a tool put inside an envelope, and then the whole. */
export function readingsOf(result: Json): Json[] {
  return [...PROTOCOLS.flatMap((protocol) => protocol.readingsOf?.(result) ?? []), result];
}

/** The reading that says most in one line. A command that printed nothing is read whole, for its stderr. */
export function gistOf(result: Json): Json {
  return readingsOf(result).find((reading) => reading !== '') ?? result;
}
