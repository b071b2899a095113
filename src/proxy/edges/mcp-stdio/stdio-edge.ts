import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import type { RpcMessage } from '../../../traffic/calls/rpc-message.js';
import { type Header, headerValue, NO_BYTES, type WireRequest } from '../../../traffic/calls/wire.js';
import {
  isModern,
  MCP_VERSION_HEADER,
  modernHeaders,
  POST_HEADERS,
  SESSION_HEADER,
} from '../../../traffic/mcp/eras.js';
import {
  EVENT_STREAM,
  isReply,
  isRequest,
  paramsOf,
  parseMessages,
  rpcMessage,
} from '../../../traffic/mcp/messages.js';
import { StdioClient } from './stdio-client.js';

/** The official clients drop a progress notification that they read together with the reply. */
const AFTER_PROGRESS_MS = 20;
/** How long calls may take to finish once stdin is closed, as it is at once when a script pipes them in. */
const LAST_CALLS_MS = 30_000;
const BAD_GATEWAY = 502;

/** Where the edge's requests go: into this process's own session, or to the listener of a surrounding one. */
export interface Way {
  pass(request: Omit<WireRequest, 'target'>, client: StdioClient): void;
}

/** Speaks MCP on this process's stdio, and makes of each message the request that a Streamable HTTP client would send. */
export class StdioEdge {
  private readonly calls = new Set<StdioClient>();
  private readonly listening = new Set<StdioClient>();
  private session: Header[] = [];
  /** For the headers in which a modern request repeats arguments. */
  private readonly schemas = new Map<Json | undefined, Json | undefined>();
  private written: Promise<unknown> = Promise.resolve();
  private followsProgress = false;

  constructor(private readonly way: Way) {}

  /** Serves until stdin is closed and the last call is answered, or until `stop`. */
  async run(stop: Promise<unknown>): Promise<void> {
    await Promise.race([this.readAll(), stop]);
    for (const client of this.listening) client.leave();
    process.stdin.destroy();
  }

  private async readAll(): Promise<void> {
    for await (const line of createInterface({ input: process.stdin }))
      if (line.trim()) await this.take(line);
    const answered = Promise.all([...this.calls].map(({ ended }) => ended));
    await Promise.race([answered, sleep(LAST_CALLS_MS, undefined, { ref: false })]);
    await this.written;
  }

  private write(text: string, { method }: JsonObject = {}): void {
    const mustPause = this.followsProgress && method === undefined;
    this.followsProgress = method === 'notifications/progress';
    this.written = this.written.then(async () => {
      if (mustPause) await sleep(AFTER_PROGRESS_MS);
      process.stdout.write(`${text}\n`);
    });
  }

  private start(
    method: string,
    headers: readonly Header[],
    body: Buffer,
    ids: (Json | undefined)[],
    tell: (message: RpcMessage) => void,
  ): StdioClient {
    const client = new StdioClient(new Set(ids), tell);
    this.way.pass({ method, headers, body }, client);
    return client;
  }

  private async take(line: string): Promise<void> {
    const values = parseMessages(line.replace(/^\ufeff/, '')).map(({ value }) => value);
    const [first] = values;
    if (!first)
      return this.write(
        rpcMessage({
          id: null,
          error: { code: -32700, message: 'Parse error: the line is no JSON-RPC message' },
        }).text,
      );
    const own = isModern(first)
      ? modernHeaders(first, this.schemas.get(paramsOf(first).name))
      : first.method === 'initialize'
        ? []
        : this.session;
    const ids = values.filter(isRequest).map(({ id }) => id);
    const replies: RpcMessage[] = [];
    const isBatch = line.trimStart().startsWith('[');

    if (first.method === 'notifications/cancelled') this.cancel(paramsOf(first).requestId);
    const client = this.start('POST', [...POST_HEADERS, ...own], Buffer.from(line), ids, (message) => {
      if (isReply(message.value)) replies.push(message);
      if (first.method === 'tools/list') this.noteSchemas(message.value);
      if (!isBatch || !isReply(message.value)) this.write(message.text, message.value);
      else if (replies.length === ids.length) this.write(`[${replies.map(({ text }) => text).join(',')}]`);
    });
    const open = first.method === 'subscriptions/listen' ? this.listening : this.calls;
    open.add(client);
    void client.ended.then(() => open.delete(client));

    // On stdio, messages arrive in order; these must have been taken before the next goes out.
    if (first.method === 'initialize' || ids.length === 0) await client.ended;
    if (first.method === 'initialize') this.noteSession(client, replies[0]?.value);
    if (first.method === 'notifications/initialized' && client.head?.status !== BAD_GATEWAY) this.listen();
  }

  private cancel(id: Json | undefined): void {
    for (const client of [...this.calls, ...this.listening])
      if (client.awaited.size === 1 && client.awaited.has(id)) client.leave();
  }

  private noteSchemas(reply: JsonObject): void {
    const tools = valueAt(reply, 'result', 'tools');
    for (const tool of Array.isArray(tools) ? tools : [])
      this.schemas.set(valueAt(tool, 'name'), valueAt(tool, 'inputSchema'));
  }

  private noteSession({ head }: StdioClient, reply: JsonObject | undefined): void {
    const id = headerValue(head?.headers ?? [], SESSION_HEADER);
    const version = valueAt(reply, 'result', 'protocolVersion');
    this.session = [];
    if (typeof version === 'string') this.session.push([MCP_VERSION_HEADER, version]);
    if (id) this.session.push([SESSION_HEADER, id]);
  }

  private listen(): void {
    const headers: Header[] = [['accept', EVENT_STREAM], ...this.session];
    this.listening.add(
      this.start('GET', headers, NO_BYTES, [], ({ text, value }) => this.write(text, value)),
    );
  }
}
