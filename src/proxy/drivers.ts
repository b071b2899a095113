import type { Json } from '../base/json/value.js';
import type { Project } from '../project/config/project.js';
import type { Protocol, Upstream } from '../traffic/calls/call.js';
import type { WireRequest, WireResponse } from '../traffic/calls/wire.js';
import type { Transport } from './live/dispatcher.js';
import type { AnswerSource } from './sources/source.js';

/** What a protocol adds to the sources of one session, where a call is more than a request and its answer. */
export interface ProtocolDriver {
  wrap(source: AnswerSource): AnswerSource;
  /** It has started a server, which must not start afresh under a client that is still talking to it. */
  readonly runsServers: boolean;
  close(): Promise<void>;
}

/** By protocol. Each is loaded on the first call that needs it. */
const DRIVERS: Record<string, () => Promise<ProtocolDriver>> = {
  mcp: async () => new (await import('./mcp/driver.js')).McpDriver(),
};

/** Sends a protocol's calls to a live server outside any session, over connections of its own. */
export interface ProtocolClient {
  /** A recorded request, less what tied it to the connection of that time. */
  withoutConnection(recorded: WireRequest): WireRequest;
  send(upstream: Upstream, request: WireRequest): Promise<WireResponse>;
  /** `like` is any request to the server. It is not sent. */
  listTools(upstream: Upstream, like: WireRequest): Promise<Json[]>;
  close(): Promise<void>;
}

/** By protocol. `server` is the command of a server that has none in the config. */
export const PROTOCOL_CLIENTS: Record<
  string,
  (project: Project, server: string[], via?: Transport) => Promise<ProtocolClient>
> = {
  mcp: async (...given) => new (await import('./mcp/live/client.js')).LiveMcpClient(...given),
};

/** The drivers of one session. */
export class SessionDrivers {
  private readonly loading = new Map<string, Promise<ProtocolDriver>>();
  private readonly loaded: ProtocolDriver[] = [];

  /** Undefined for a protocol that needs none. */
  of({ name }: Protocol): Promise<ProtocolDriver> | undefined {
    const load = DRIVERS[name];
    if (load && !this.loading.has(name)) {
      const noted = (driver: ProtocolDriver): ProtocolDriver => {
        this.loaded.push(driver);
        return driver;
      };
      this.loading.set(name, load().then(noted));
    }
    return this.loading.get(name);
  }

  get runServers(): boolean {
    return this.loaded.some(({ runsServers }) => runsServers);
  }

  async close(): Promise<void> {
    for (const driver of this.loaded) await driver.close();
  }
}
