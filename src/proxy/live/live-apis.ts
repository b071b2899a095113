import { EventEmitter } from 'node:events';
import { codeOf, messageOf, ToolreelError } from '../../base/errors.js';
import { type Json, parseJson, stringifyJson } from '../../base/json/value.js';
import type { Project } from '../../project/config/project.js';
import type { Call, Protocol, Upstream } from '../../traffic/calls/call.js';
import { headerValue, NO_BYTES, type WireRequest, type WireResponse } from '../../traffic/calls/wire.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { secretRules } from '../../traffic/secrets/rules.js';
import type { ProtocolClient } from '../drivers.js';
import { PROTOCOL_CLIENTS } from '../drivers.js';
import { unmounted } from '../edges/http/login-servers.js';
import { capture } from './capture.js';
import { Credentials, MissingCredential } from './credentials.js';
import { Dispatcher, type Transport } from './dispatcher.js';

/** A read that takes longer is not worth holding up the others for. */
const MAX_WAIT_SECONDS = 60;

/** Sends recorded requests to the live APIs. Real credentials stay inside: what comes out is redacted. */
export class LiveApis {
  private readonly redactor: Redactor;
  readonly credentials: Credentials;
  private readonly project: Project;
  private readonly dispatcher: Dispatcher;
  private readonly clients = new Map<string, Promise<ProtocolClient>>();

  /**
   * `server` is the command of a server that has none in the config: a recording never holds one.
   * `via` takes the place of its own connections and processes.
   */
  constructor(
    project: Project,
    private readonly server: string[],
    private readonly via?: Transport,
  ) {
    const { redact, limits: configured } = project.config;
    const limits = { ...configured, upstreamSeconds: Math.min(configured.upstreamSeconds, MAX_WAIT_SECONDS) };
    this.project = { ...project, config: { ...project.config, limits } };
    this.redactor = new Redactor(secretRules(redact, process.env));
    this.credentials = new Credentials(redact.env, this.redactor.vault);
    this.dispatcher = new Dispatcher(limits);
  }

  private filled({ name }: Upstream, recorded: WireRequest): WireRequest {
    const request = this.credentials.fill(name, recorded);
    // This teaches the redactor the parts of a credential too, such as the password in a Basic header.
    this.redactor.request(name, request);
    return request;
  }

  /** Undefined for a protocol whose requests stand alone. */
  private clientOf({ name }: Protocol): Promise<ProtocolClient> | undefined {
    const client = this.clients.get(name) ?? PROTOCOL_CLIENTS[name]?.(this.project, this.server, this.via);
    if (client) this.clients.set(name, client);
    return client;
  }

  private async overHttp(upstream: Upstream, request: WireRequest): Promise<WireResponse> {
    const { bodyMb, upstreamSeconds } = this.project.config.limits;
    // A recording keeps no user agent, and some APIs refuse a request without one.
    const agent = headerValue(request.headers, 'user-agent') ? [] : [['user-agent', 'toolreel'] as const];
    const cancel = new EventEmitter();
    const timer = setTimeout(() => cancel.emit('abort'), upstreamSeconds * 1000);
    try {
      const live = await (this.via ?? this.dispatcher.send)(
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
    const loginServer = unmounted(call.request.target)?.origin;
    // A recording must not choose where a credential goes.
    if (loginServer)
      throw new MissingCredential(`${loginServer} is no upstream, so it gets no credential`, false);
    const client = await this.clientOf(call.protocol);
    const request = this.filled(upstream, client?.withoutConnection(call.request) ?? call.request);
    const response = await this.redactingErrors(() =>
      client ? client.send(upstream, request) : this.overHttp(upstream, request),
    );
    return this.redactor.response(call, response);
  }

  /** `recorded` is any request that went to the server: it shows the endpoint and the credentials. */
  async listTools(protocol: Protocol, upstream: Upstream, recorded: WireRequest): Promise<Json[]> {
    const client = await this.clientOf(protocol);
    if (!client) return [];
    const request = this.filled(upstream, client.withoutConnection({ ...recorded, body: NO_BYTES }));
    const tools = await this.redactingErrors(() =>
      client.listTools(upstream, { ...request, body: recorded.body }),
    );
    const body = Buffer.from(stringifyJson(tools));
    const redacted = this.redactor.response(
      { key: 'tools/list' },
      { status: 200, headers: [['content-type', 'application/json']], body },
      true,
    );
    return parseJson(redacted.body.toString()) as Json[];
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.clients.values()].map(async (client) => (await client).close()));
    await this.dispatcher.close();
  }
}
