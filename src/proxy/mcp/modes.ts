import { mcpResultOf } from '../../traffic/mcp/results.js';
import type { Exchange } from '../exchange.js';
import { goLive } from '../sources/live.js';
import { record } from '../sources/reusable.js';
import { replayMcp } from './replay.js';

let live: Promise<typeof import('./live-client.js')> | undefined;

async function passOn(exchange: Exchange): Promise<void> {
  live ??= import('./live-client.js');
  exchange.client = new (await live).LiveClient(exchange);
  return exchange.session.setup.mode === 'record' ? record(exchange) : goLive(exchange);
}

/** The modes, with what MCP adds to them. */
export async function byMcpMode(exchange: Exchange): Promise<void> {
  const { session, override } = exchange;
  await (session.setup.mode === 'replay' ? replayMcp(exchange) : passOn(exchange));
  // A chain of requests is one call, so it uses an override once.
  if (override && exchange.answer && mcpResultOf(exchange.answer).isInterim)
    session.overrides.giveBack(override);
}
