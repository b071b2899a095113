import { randomUUID } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import type { Json, JsonObject } from '../../../base/json/value.js';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import { headerValue, type WireRequest } from '../../../traffic/calls/wire.js';
import { isModern, META, metaOf, SESSION_HEADER } from '../../../traffic/mcp/eras.js';
import {
  EVENT_STREAM,
  isReply,
  isRequest,
  paramsOf,
  parseMessages,
  rpcMessage,
  withId,
  withParams,
} from '../../../traffic/mcp/messages.js';
import type { LiveResponse, Transport } from '../../live/dispatcher.js';
import { Reply, wholeResponse } from './reply.js';
import { ServerProcess } from './server-process.js';

const LOCAL_ORIGIN = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const MAX_UNHEARD = 1000;

interface Pending {
  request: JsonObject;
  /** The `Mcp-Session-Id` of the client that sent it. */
  client: string | undefined;
  reply: Reply;
}

function refusal(status: number, code: number, message: string): LiveResponse {
  return wholeResponse(status, rpcMessage({ id: null, error: { code, message } }).text);
}

/**
 * Makes a stdio server look like a Streamable HTTP one, so that recordings are the same for both. Clients share the one
 * process, as they share one state in replay; their requests are numbered anew to keep them apart.
 */
export class StdioTransport {
  private server: ServerProcess | undefined;
  private exit: Error | undefined;
  private readonly pending = new Map<Json | undefined, Pending>();
  private lastId = 0;
  /** A server may refuse a second `initialize`, so later clients get the first one's answer. */
  private greeting: RpcMessage | undefined;
  private isInitialized = false;
  private readonly listeners = new Set<Reply>();
  private readonly unheard: RpcMessage[] = [];

  constructor(
    private readonly command: readonly string[],
    private readonly cwd: string,
  ) {}

  readonly send: Transport = async (_upstream, request, cancel) => {
    const origin = headerValue(request.headers, 'origin');
    // Or any web page could drive the server.
    if (origin !== undefined && !LOCAL_ORIGIN.test(origin)) return refusal(403, -32600, 'Origin not allowed');
    if (request.method === 'POST') return this.post(request, cancel);
    if (request.method === 'DELETE') return wholeResponse(200);
    const listens =
      request.method === 'GET' && headerValue(request.headers, 'accept')?.includes(EVENT_STREAM);
    if (!listens) return wholeResponse(404);
    return this.greeting ? this.listen() : wholeResponse(405);
  };

  private listen(): Promise<LiveResponse> {
    const reply = new Reply(0);
    this.listeners.add(reply);
    reply.open().once('close', () => this.listeners.delete(reply));
    for (const message of this.unheard.splice(0)) reply.add(message);
    return reply.response;
  }

  private async post({ headers, body }: WireRequest, cancel?: EventEmitter): Promise<LiveResponse> {
    const messages = parseMessages(body.toString());
    const [first] = messages;
    if (!first) return refusal(400, -32700, 'Parse error');
    const isGreeting = first.value.method === 'initialize';
    const server = this.running(isGreeting || isModern(first.value));
    const client = isGreeting ? randomUUID() : headerValue(headers, SESSION_HEADER);
    const awaited = messages.filter(({ value }) => isRequest(value)).length;
    const reply = new Reply(awaited, isGreeting ? [[SESSION_HEADER, client as string]] : []);

    for (const message of messages) {
      if (isGreeting && this.greeting) reply.add(withId(this.greeting, message.value.id ?? null));
      else if (isRequest(message.value)) server.write(this.enter(message, client, reply));
      else this.tell(server, message, client);
    }
    if (awaited === 0) return wholeResponse(202);
    cancel?.once('abort', () => this.abandon(reply));
    return reply.response;
  }

  /** After a crash, only a client that starts anew gets a new process. */
  private running(mayRestart: boolean): ServerProcess {
    if (this.exit && !mayRestart) throw this.exit;
    this.exit = undefined;
    this.server ??= new ServerProcess(this.command, this.cwd, {
      onMessage: (message) => this.receive(message),
      onExit: (cause) => this.ended(cause),
    });
    return this.server;
  }

  private enter(message: RpcMessage, client: string | undefined, reply: Reply): RpcMessage {
    const id = ++this.lastId;
    const meta = metaOf(message.value);
    this.pending.set(id, { request: message.value, client, reply });
    const numbered = withId(message, id);
    return meta.progressToken === undefined
      ? numbered
      : withParams(numbered, { _meta: { ...meta, progressToken: id } });
  }

  private tell(server: ServerProcess, message: RpcMessage, sender: string | undefined): void {
    const { method } = message.value;
    if (method === 'notifications/cancelled') {
      for (const [id, { request, client, reply }] of this.pending) {
        if (client !== sender || request.id !== paramsOf(message.value).requestId) continue;
        this.pending.delete(id);
        server.write(withParams(message, { requestId: id ?? null }));
        reply.giveUpOne();
      }
    } else if (method !== 'notifications/initialized' || !this.isInitialized) server.write(message);
    this.isInitialized ||= method === 'notifications/initialized';
  }

  private abandon(abandoned: Reply): void {
    for (const [id, { reply }] of this.pending) {
      if (reply !== abandoned) continue;
      this.pending.delete(id);
      this.server?.write(
        rpcMessage({ method: 'notifications/cancelled', params: { requestId: id ?? null } }),
      );
    }
    abandoned.fail(new Error('the call was cancelled'));
  }

  private receive(message: RpcMessage): void {
    const { value } = message;
    const meta = metaOf(value);
    if (isReply(value)) {
      const pending = this.pending.get(value.id);
      this.pending.delete(value.id);
      if (pending?.request.method === 'initialize' && value.result) this.greeting = message;
      pending?.reply.add(withId(message, pending.request.id ?? null));
    } else if (value.method === 'notifications/progress') {
      const pending = this.pending.get(paramsOf(value).progressToken);
      pending?.reply.add(
        withParams(message, { progressToken: metaOf(pending.request).progressToken ?? null }),
      );
    } else if (meta[META.subscription] !== undefined) {
      const pending = this.pending.get(meta[META.subscription]);
      pending?.reply.add(
        withParams(message, { _meta: { ...meta, [META.subscription]: pending.request.id ?? null } }),
      );
    } else this.receiveUnaddressed(message);
  }

  /** Stdio does not say which call a question or a log line belongs to. It is taken for the newest open one's. */
  private receiveUnaddressed(message: RpcMessage): void {
    const open = [...this.pending.values()].findLast(
      ({ request }) => request.method !== 'subscriptions/listen',
    )?.reply;
    const listener = [...this.listeners].at(-1);
    const isOfCall = isRequest(message.value) || message.value.method === 'notifications/message';
    const reply = isOfCall ? (open ?? listener) : (listener ?? open);
    if (reply) reply.add(message);
    else if (this.unheard.length < MAX_UNHEARD) this.unheard.push(message);
  }

  private ended(cause: Error): void {
    this.exit = cause;
    this.server = undefined;
    this.greeting = undefined;
    this.isInitialized = false;
    for (const { reply } of this.pending.values()) reply.fail(cause);
    this.pending.clear();
    for (const listener of this.listeners) listener.giveUpOne();
    this.listeners.clear();
  }

  async close(): Promise<void> {
    await this.server?.close();
  }
}
