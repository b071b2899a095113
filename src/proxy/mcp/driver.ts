import type { ProtocolDriver } from '../drivers.js';
import type { Transport } from '../live/dispatcher.js';
import type { AnswerSource, PendingCall } from '../sources/source.js';
import { Conversations } from './conversation.js';
import { inWorkspace } from './live/in-workspace.js';
import { liveMcpAnswer } from './live/live-answer.js';
import { StdioTransport } from './live/stdio-transport.js';
import { replayMcp } from './replay.js';

/** What MCP adds to one session: conversations in replay, and a process for each `command` upstream when live. */
export class McpDriver implements ProtocolDriver {
  private readonly conversations = new Conversations();
  private readonly servers = new Map<string, StdioTransport>();

  wrap(source: AnswerSource): AnswerSource {
    if (source.kind === 'recorded')
      return { kind: 'recorded', answer: (pending) => replayMcp(pending, this.conversations) };
    if (source.kind !== 'live') return source;
    return {
      kind: 'live',
      answer: (pending, outbound) =>
        liveMcpAnswer(source, pending, {
          ...outbound,
          transport: this.serverFor(pending) ?? outbound.transport,
        }),
    };
  }

  /** Each session has its own process of a `command` upstream, from its first call to its end. */
  private serverFor({ session, upstream }: PendingCall): Transport | undefined {
    const { name, command, cwd } = upstream;
    if (!command) return undefined;
    const { root } = session.plan.project;
    const server =
      this.servers.get(name) ??
      new StdioTransport(...(inWorkspace(upstream, root, session.workspace) ?? [command, cwd ?? root]));
    this.servers.set(name, server);
    return server.send;
  }

  get runsServers(): boolean {
    return this.servers.size > 0;
  }

  async close(): Promise<void> {
    for (const server of this.servers.values()) await server.close();
  }
}
