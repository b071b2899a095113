import type { EventEmitter } from 'node:events';
import { pipeline, Readable } from 'node:stream';
import { rootCertificates } from 'node:tls';
import type { EnvHttpProxyAgent } from 'undici';
import { readText } from '../../base/files/text.js';
import { outwardAgent } from '../../base/outward-agent.js';
import type { Config } from '../../project/config/project.js';
import type { Upstream } from '../../traffic/calls/call.js';
import { decodersFor } from '../../traffic/calls/compression.js';
import {
  carriesBody,
  type Header,
  headerPairs,
  isFragment,
  type WireRequest,
  withoutHeaders,
} from '../../traffic/calls/wire.js';
import { tolerateUnaskedContinue } from './unasked-continue.js';

/** An answer as it starts to arrive. */
export interface LiveResponse {
  status: number;
  /** As the API sent them. */
  headers: readonly Header[];
  /** Decompressed. */
  body: Readable;
  /** It is filled in when the body ends. */
  trailers?: Record<string, string | string[]>;
}

/** `cancel` emits `abort`; an AbortController for every call would cost more. */
export type Transport = (
  upstream: Upstream,
  request: WireRequest,
  cancel?: EventEmitter,
) => Promise<LiveResponse>;

/** Ours, or about the connection to us. undici writes its own. */
const NOT_FORWARDED: ReadonlySet<string> = new Set([
  ...[
    'host',
    'connection',
    'keep-alive',
    'transfer-encoding',
    'content-length',
    'expect',
    'upgrade',
    'te',
    'trailer',
  ],
  ...['http2-settings', 'proxy-connection', 'proxy-authorization', 'x-toolreel-session', 'x-toolreel-inside'],
]);

/** The one way out to HTTP APIs: exact bytes, no redirects, no retries. It honours `HTTPS_PROXY` and `NO_PROXY`. */
export class Dispatcher {
  /** One for each origin and private CA. */
  private readonly agents = new Map<string, EnvHttpProxyAgent>();

  constructor(private readonly limits: Config['limits']) {
    tolerateUnaskedContinue();
  }

  private agentFor({ origin, ca }: Upstream): EnvHttpProxyAgent {
    const route = `${origin} ${ca}`;
    let agent = this.agents.get(route);
    if (!agent) {
      const tls = ca ? { ca: [...rootCertificates, readText(ca)] } : {};
      const timeout = this.limits.upstreamSeconds * 1000;
      agent = outwardAgent(origin, {
        connect: tls,
        requestTls: tls,
        proxyTunnel: false,
        headersTimeout: timeout,
        bodyTimeout: timeout,
        maxHeaderSize: 2 ** 17,
      });
      this.agents.set(route, agent);
    }
    return agent;
  }

  readonly send: Transport = async (upstream, request, cancel) => {
    const answer = await this.agentFor(upstream).request({
      origin: upstream.origin,
      path: request.target,
      method: request.method,
      headers: withoutHeaders(request.headers, NOT_FORWARDED).flat(),
      body: request.body.length > 0 ? request.body : null,
      signal: cancel,
      idempotent: false,
      responseHeaders: 'raw',
    });
    const headers = headerPairs(answer.headers as unknown as string[]);
    if (!carriesBody(request.method, answer.statusCode)) {
      // A 304 may state the length of the body that it stands for, which undici takes for a broken answer.
      answer.body.on('error', () => {}).resume();
      return { status: answer.statusCode, headers, body: Readable.from([]) };
    }
    const isDecoded = !isFragment(answer.statusCode, headers);
    const decoders = isDecoded ? decodersFor(headers, this.limits.bodyMb * 2 ** 20) : [];
    // An error in any stage reaches the reader through the last one.
    if (decoders.length > 0) pipeline([answer.body, ...decoders], () => {});
    return {
      status: answer.statusCode,
      headers,
      body: decoders.at(-1) ?? answer.body,
      trailers: answer.trailers,
    };
  };

  async close(): Promise<void> {
    await Promise.all([...this.agents.values()].map((agent) => agent.destroy()));
  }
}
