import type { Protocol } from '../traffic/calls/call.js';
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
