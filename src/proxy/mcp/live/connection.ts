import { EventEmitter } from 'node:events';
import packageFile from '../../../../package.json' with { type: 'json' };
import { messageOf, ToolreelError } from '../../../base/errors.js';
import { preview } from '../../../base/json/differences.js';
import { type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import type { Project } from '../../../project/config/project.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import {
  type Header,
  headerValue,
  NO_BYTES,
  type WireRequest,
  type WireResponse,
} from '../../../traffic/calls/wire.js';
import {
  MCP_VERSION_HEADER,
  META,
  MODERN_VERSION,
  metaOf,
  modernHeaders,
  NEWEST_LEGACY_VERSION,
  POST_HEADERS,
  SESSION_HEADER,
} from '../../../traffic/mcp/eras.js';
import {
  eventReader,
  isReply,
  isRequest,
  messagesIn,
  paramsOf,
  parseMessages,
  rpcMessage,
} from '../../../traffic/mcp/messages.js';
import { capture } from '../../live/capture.js';
import { Dispatcher, type Transport } from '../../live/dispatcher.js';
import { StdioTransport } from './stdio-transport.js';
import { endingAtReply } from './until-reply.js';

const CLIENT_INFO = { name: 'toolreel', version: packageFile.version };
const OWN_HEADER = /^(mcp-(?!param-)|accept$|content-type$)/i;

export interface ConnectionOptions {
  /** Sent with every request, as credentials are. */
  headers?: readonly Header[];
  /** What the client says it can do. Some servers list other tools for a client that can do more. */
  capabilities?: JsonObject;
  /** The endpoint's path, where it is not the upstream's own. */
  target?: string;
  /** A way to the server that someone else keeps open. */
  via?: Transport;
}

function replyIn(response: WireResponse): JsonObject | undefined {
  return messagesIn(response).findLast(({ value }) => isReply(value))?.value;
}

/** A client of one live MCP server, outside any session: on either transport, in whichever era the server speaks. */
export class McpConnection {
  private readonly way: { send: Transport; close(): Promise<void> };
  /** The legacy session's headers. Undefined in the modern era. */
  private session: Header[] | undefined = [];
  private lastId = 0;

  private constructor(
    private readonly upstream: Upstream,
    private readonly project: Project,
    private readonly options: ConnectionOptions,
  ) {
    if (options.via) this.way = { send: options.via, close: async () => {} };
    else if (upstream.command) this.way = new StdioTransport(upstream.command, project.root);
    else this.way = new Dispatcher(project.config.limits);
  }

  static async open(
    upstream: Upstream,
    project: Project,
    options: ConnectionOptions = {},
  ): Promise<McpConnection> {
    const connection = new McpConnection(upstream, project, options);
    try {
      await connection.greet();
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private async greet(): Promise<void> {
    const { capabilities = {} } = this.options;
    const params = { protocolVersion: NEWEST_LEGACY_VERSION, capabilities, clientInfo: CLIENT_INFO };
    const response = await this.request({ method: 'initialize', params });
    const version = valueAt(replyIn(response), 'result', 'protocolVersion');
    const id = headerValue(response.headers, SESSION_HEADER);
    if (typeof version !== 'string') {
      this.session = undefined;
      return;
    }
    this.session = [[MCP_VERSION_HEADER, version], ...(id ? [[SESSION_HEADER, id] as const] : [])];
    await this.post({ method: 'notifications/initialized' });
  }

  private request(message: JsonObject, headers?: readonly Header[]): Promise<WireResponse> {
    const {
      [META.version]: _version,
      [META.capabilities]: _can,
      progressToken: _token,
      ...kept
    } = metaOf(message);
    const meta = this.session
      ? kept
      : { ...kept, [META.version]: MODERN_VERSION, [META.capabilities]: this.options.capabilities ?? {} };
    return this.post(
      { ...message, id: ++this.lastId, params: { ...paramsOf(message), _meta: meta } },
      headers,
    );
  }

  private post(message: JsonObject, headers: readonly Header[] = []): Promise<WireResponse> {
    const own = [...POST_HEADERS, ...(this.session ?? modernHeaders(message)), ...headers];
    return this.exchange('POST', own, Buffer.from(rpcMessage(message).text));
  }

  private async exchange(method: string, own: readonly Header[], body: Buffer): Promise<WireResponse> {
    const { upstream, options } = this;
    const { bodyMb, upstreamSeconds } = this.project.config.limits;
    const standing = options.headers?.filter(([name]) => !headerValue(own, name.toLowerCase())) ?? [];
    const request = {
      method,
      target: options.target ?? (upstream.basePath || '/'),
      headers: [...standing, ...own],
      body,
    };
    const cancel = new EventEmitter();
    const timer = setTimeout(() => cancel.emit('abort'), upstreamSeconds * 1000);
    try {
      const live = endingAtReply(await this.way.send(upstream, request, cancel), 1);
      const sink = { begin(): void {}, write: this.questionRefuser() };
      const { response, error } = await capture(live, {
        method,
        limitBytes: bodyMb * 2 ** 20,
        elapsed: () => 0,
        sink,
      });
      if (error) throw error;
      return response;
    } catch (error) {
      throw new ToolreelError(
        'upstream_failed',
        `the MCP server "${upstream.name}" gave no answer: ${messageOf(error)}`,
        'Check its url or command.',
        { cause: error },
      );
    } finally {
      clearTimeout(timer);
    }
  }

  /** Nobody is here to answer, and the server must not be left waiting. */
  private questionRefuser(): (piece: Buffer) => void {
    const read = eventReader();
    return (piece) => {
      for (const { value } of read(piece).filter((message) => isRequest(message.value))) {
        const error = { code: -32601, message: 'Toolreel cannot answer for the agent' };
        const answer: JsonObject = value.method === 'ping' ? { result: {} } : { error };
        this.post({ id: value.id ?? null, ...answer }).catch(() => {});
      }
    };
  }

  /** Sends a recorded request again, under this connection's id, session and era. Read the answer with `resultOf`. */
  send({ headers, body }: WireRequest): Promise<WireResponse> {
    const kept = headers.filter(([name]) => !OWN_HEADER.test(name));
    return this.request(parseMessages(body.toString())[0]?.value ?? {}, kept);
  }

  /** Every page of `tools/list`. */
  async listTools(): Promise<Json[]> {
    const pages = new Map<Json | undefined, Json[]>();
    let cursor: Json | undefined;
    do {
      const response = await this.request({
        method: 'tools/list',
        params: cursor === undefined ? {} : { cursor },
      });
      const reply = replyIn(response);
      const tools = valueAt(reply, 'result', 'tools');
      if (!Array.isArray(tools)) {
        const cause = reply?.error ? preview(reply.error, 300) : `HTTP ${response.status}`;
        throw new ToolreelError(
          'upstream_failed',
          `the MCP server "${this.upstream.name}" did not list its tools: ${cause}`,
          'Check that the url is its MCP endpoint, and whether it needs a credential.',
        );
      }
      pages.set(cursor, tools);
      cursor = valueAt(reply, 'result', 'nextCursor');
    } while (typeof cursor === 'string' && !pages.has(cursor));
    return [...pages.values()].flat();
  }

  async close(): Promise<void> {
    if (this.session && headerValue(this.session, SESSION_HEADER))
      await this.exchange('DELETE', this.session, NO_BYTES).catch(() => {});
    await this.way.close();
  }
}

/** The tools that a live server lists, as it spells them. */
export async function listTools(
  upstream: Upstream,
  project: Project,
  options?: ConnectionOptions,
): Promise<Json[]> {
  const connection = await McpConnection.open(upstream, project, options);
  try {
    return await connection.listTools();
  } finally {
    await connection.close();
  }
}
