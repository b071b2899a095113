import { NO_BYTES, type WireResponse, withoutFraming } from '../../traffic/calls/wire.js';
import { listPage } from '../../traffic/mcp/listing.js';
import {
  eventOf,
  isReply,
  isRequest,
  messagesIn,
  type RpcMessage,
  valuesIn,
} from '../../traffic/mcp/messages.js';
import type { Client } from '../client.js';
import type { Exchange } from '../exchange.js';
import type { LiveResponse, Transport } from '../live/dispatcher.js';
import type { ProxySession } from '../session/session.js';
import { StdioTransport } from './live/stdio-transport.js';
import { endingAtReply } from './live/until-reply.js';

const servers = new WeakMap<ProxySession['belongings'], Map<string, StdioTransport>>();

/** Each session has its own process of a `command` upstream, from its first call to its end. */
function serverFor({ session, upstream }: Exchange, command: readonly string[]): Transport {
  const own = servers.get(session.belongings) ?? new Map<string, StdioTransport>();
  servers.set(session.belongings, own);
  const known = own.get(upstream.name);
  if (known) return known.send;
  const server = new StdioTransport(command, upstream.cwd ?? session.setup.project.root);
  own.set(upstream.name, server);
  session.afterLastCall(() => server.close());
  return server.send;
}

/**
 * The agent's end of a live MCP call. An agent acts on the reply without waiting for the end of its stream, so the
 * reply is held back until the call is in the journal and what it listed is known.
 */
export class LiveClient implements Client {
  readonly transport: Transport | undefined;
  private readonly agent: Client;
  private held: Buffer[] | undefined;
  /** Questions went ahead of a reply that is kept for a `patch`. */
  private hasAsked = false;

  constructor(private readonly exchange: Exchange) {
    const { client, upstream, call } = exchange;
    this.agent = client;
    const send = upstream.command ? serverFor(exchange, upstream.command) : client.transport;
    const requests = valuesIn(call.body.value).filter(isRequest).length;
    const watched = (live: LiveResponse): LiveResponse =>
      endingAtReply(live, requests, (message, isLast) => this.hear(live, message, isLast));
    this.transport = send && requests > 0 ? (...request) => send(...request).then(watched) : send;
  }

  private hear({ status, headers }: LiveResponse, message: RpcMessage, isLast: boolean): void {
    if (isLast) this.held ??= [];
    if (this.exchange.override?.patch === undefined || !isRequest(message.value)) return;
    if (!this.hasAsked)
      this.agent.begin({ status, headers: withoutFraming('POST', status, headers), body: NO_BYTES });
    this.hasAsked = true;
    this.agent.write(eventOf(message));
  }

  private learnTools(): void {
    const { call, answer, session } = this.exchange;
    const request = valuesIn(call.body.value).find(({ method }) => method === 'tools/list');
    const page = request && answer && listPage(request, answer);
    if (page) session.setup.resolvers.get(call.upstream)?.learnTools(page.tools);
  }

  send(response: WireResponse): void {
    this.learnTools();
    if (this.hasAsked) {
      for (const message of messagesIn(response))
        if (isReply(message.value)) this.agent.write(eventOf(message));
      this.agent.end();
    } else this.agent.send(response);
  }

  begin(head: WireResponse): void {
    this.agent.begin(head);
  }

  write(piece: Buffer): void {
    if (this.held) this.held.push(piece);
    else this.agent.write(piece);
  }

  end(): void {
    this.learnTools();
    for (const piece of this.held ?? []) this.agent.write(piece);
    this.agent.end();
  }

  reset(): void {
    this.agent.reset();
  }

  onGone(listener: () => void): void {
    this.agent.onGone(listener);
  }
}
