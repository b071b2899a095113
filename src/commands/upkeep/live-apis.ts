import { EventEmitter } from 'node:events';
import { codeOf, messageOf, ToolreelError } from '../../base/errors.js';
import { type Json, type JsonObject, parseJson, stringifyJson } from '../../base/json/value.js';
import type { Project } from '../../project/config/project.js';
import { capture } from '../../proxy/live/capture.js';
import { Dispatcher } from '../../proxy/live/dispatcher.js';
import { McpConnection } from '../../proxy/mcp/live/connection.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { headerValue, NO_BYTES, type WireRequest, type WireResponse } from '../../traffic/calls/wire.js';
import { capabilitiesIn } from '../../traffic/mcp/eras.js';
import { JSON_HEADERS, parseMessages } from '../../traffic/mcp/messages.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { secretRules, withCredentialsIn } from '../../traffic/secrets/rules.js';
import { Credentials } from './credentials.js';

/** A read that takes longer is not worth holding up the others for. */
const MAX_WAIT_SECONDS = 60;
const MCP_OWN_HEADER = /^(mcp-|accept$|content-type$|last-event-id$)/i;

/** Sends recorded requests to the live APIs. Real credentials stay inside: what comes out is redacted. */
export class LiveApis {
  private readonly redactor: Redactor;
  readonly credentials: Credentials;
  private readonly project: Project;
  private readonly dispatcher: Dispatcher;
  private readonly connections = new Map<string, Promise<McpConnection>>();

  /** `server` is the command of an MCP server that has none in the config: a recording never holds one. */
  constructor(
    project: Project,
    private readonly server: string[],
  ) {
    const { redact, limits: configured, upstreams } = project.config;
    const startsServer = server.length > 0 || Object.values(upstreams).some(({ command }) => command);
    const limits = { ...configured, upstreamSeconds: Math.min(configured.upstreamSeconds, MAX_WAIT_SECONDS) };
    this.project = { ...project, config: { ...project.config, limits } };
    this.redactor = new Redactor(
      secretRules(startsServer ? withCredentialsIn(process.env, redact) : redact, process.env),
    );
    this.credentials = new Credentials(redact.env, this.redactor.vault);
    this.dispatcher = new Dispatcher(limits);
  }

  private filled({ name }: Upstream, recorded: WireRequest): WireRequest {
    const headers = recorded.headers.filter(([header]) => !/^mcp-session-id$/i.test(header));
    const request = this.credentials.fill(name, { ...recorded, headers });
    // This teaches the redactor the parts of a credential too, such as the password in a Basic header.
    this.redactor.request(name, request);
    return request;
  }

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
    const headers = all.filter(([name]) => !MCP_OWN_HEADER.test(name));
    const key = JSON.stringify([upstream.name, upstream.origin, target, headers]);
    const connection =
      this.connections.get(key) ??
      McpConnection.open({ ...upstream, command }, this.project, { target, headers, capabilities });
    this.connections.set(key, connection);
    return connection;
  }

  private async overHttp(upstream: Upstream, request: WireRequest): Promise<WireResponse> {
    const { bodyMb, upstreamSeconds } = this.project.config.limits;
    // A recording keeps no user agent, and some APIs refuse a request without one.
    const agent = headerValue(request.headers, 'user-agent') ? [] : [['user-agent', 'toolreel'] as const];
    const cancel = new EventEmitter();
    const timer = setTimeout(() => cancel.emit('abort'), upstreamSeconds * 1000);
    try {
      const live = await this.dispatcher.send(
        upstream,
        { ...request, headers: [...request.headers, ...agent] },
        cancel,
      );
      const { response, error } = await capture(live, {
        method: request.method,
        limitBytes: bodyMb * 2 ** 20,
        elapsed: () => 0,
      });
      if (error) throw error;
      return response;
    } finally {
      clearTimeout(timer);
    }
  }

  private async redactingErrors<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw new ToolreelError(
        'upstream_failed',
        this.redactor.scrub(messageOf(error) || String(codeOf(error))),
      );
    }
  }

  /** Throws MissingCredential before anything is sent, or a ToolreelError when no answer comes. */
  async send(upstream: Upstream, call: Call): Promise<WireResponse> {
    const request = this.filled(upstream, call.request);
    const isMcp = call.protocol.name === 'mcp';
    const response = await this.redactingErrors(async () =>
      isMcp ? (await this.connection(upstream, request)).send(request) : this.overHttp(upstream, request),
    );
    return this.redactor.response(call, response);
  }

  /** `recorded` is any request that went to the server: it shows the endpoint and the credentials. */
  async listTools(upstream: Upstream, recorded: WireRequest): Promise<Json[]> {
    const request = this.filled(upstream, { ...recorded, body: NO_BYTES });
    // A server may list other tools for a client that can do more.
    const capabilities = capabilitiesIn(parseMessages(recorded.body.toString())[0]?.value ?? {});
    const tools = await this.redactingErrors(async () =>
      (await this.connection(upstream, request, capabilities)).listTools(),
    );
    const body = Buffer.from(stringifyJson(tools));
    const redacted = this.redactor.response(
      { key: 'tools/list' },
      { status: 200, headers: JSON_HEADERS, body },
      true,
    );
    return parseJson(redacted.body.toString()) as Json[];
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.connections.values()].map(async (connection) => (await connection).close()),
    );
    await this.dispatcher.close();
  }
}
