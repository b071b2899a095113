import { ToolreelError } from '../../../base/errors.js';
import type { Json, JsonObject } from '../../../base/json/value.js';
import type { Project } from '../../../project/config/project.js';
import type { Upstream } from '../../../traffic/calls/call.js';
import type { WireRequest, WireResponse } from '../../../traffic/calls/wire.js';
import { withoutHeaders } from '../../../traffic/calls/wire.js';
import { capabilitiesIn } from '../../../traffic/mcp/eras.js';
import { parseMessages } from '../../../traffic/mcp/messages.js';
import type { ProtocolClient } from '../../drivers.js';
import type { Transport } from '../../live/dispatcher.js';
import { McpConnection } from './connection.js';

const OWN_HEADER = /^(mcp-|accept$|content-type$|last-event-id$)/i;
const SESSION_HEADER: ReadonlySet<string> = new Set(['mcp-session-id']);

/** Keeps one connection for each endpoint and caller. */
export class LiveMcpClient implements ProtocolClient {
  private readonly connections = new Map<string, Promise<McpConnection>>();

  constructor(
    private readonly project: Project,
    private readonly server: string[],
    private readonly via?: Transport,
  ) {}

  private connection(
    upstream: Upstream,
    { target, headers: all }: WireRequest,
    capabilities?: JsonObject,
  ): Promise<McpConnection> {
    const command = upstream.origin ? undefined : (upstream.command ?? this.server);
    if (command?.length === 0)
      throw new ToolreelError(
        'usage',
        `give the command of "${upstream.name}" in toolreel.yaml, or after "--"`,
      );
    const headers = all.filter(([name]) => !OWN_HEADER.test(name));
    const key = JSON.stringify([upstream.name, upstream.origin, target, headers]);
    const connection =
      this.connections.get(key) ??
      McpConnection.open({ ...upstream, command }, this.project, {
        target,
        headers,
        capabilities,
        via: this.via,
      });
    this.connections.set(key, connection);
    return connection;
  }

  withoutConnection(recorded: WireRequest): WireRequest {
    return { ...recorded, headers: withoutHeaders(recorded.headers, SESSION_HEADER) };
  }

  async send(upstream: Upstream, request: WireRequest): Promise<WireResponse> {
    return (await this.connection(upstream, request)).send(request);
  }

  async listTools(upstream: Upstream, like: WireRequest): Promise<Json[]> {
    // A server may list other tools for a client that can do more.
    const capabilities = capabilitiesIn(parseMessages(like.body.toString())[0]?.value ?? {});
    return (await this.connection(upstream, like, capabilities)).listTools();
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.connections.values()].map(async (connection) => (await connection).close()),
    );
  }
}
