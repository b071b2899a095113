import { messageOf } from '../base/errors.js';
import { JsonTooDeep } from '../base/json/value.js';
import { rulingOn } from '../project/rules/policy.js';
import type { Call, Upstream } from '../traffic/calls/call.js';
import { responseFor } from '../traffic/calls/overrides.js';
import type { Resolver } from '../traffic/calls/resolver.js';
import { NO_BYTES, splitTarget, type WireRequest } from '../traffic/calls/wire.js';
import type { Client } from './client.js';
import { Exchange, JournalFailed, refusalResponse } from './exchange.js';
import { checkSentTools } from './sent-tools.js';
import type { ProxySession } from './session/session.js';
import { goLive } from './sources/live.js';
import { refuseAsMiss, replay } from './sources/recorded.js';
import { record } from './sources/reusable.js';

/** A request as an edge hands it over. */
export interface Arrival {
  resolver: Resolver;
  /** Decompressed, and with the upstream's own origin. */
  request: WireRequest;
  /** What the API gets, where that differs: the bytes as they were compressed. */
  onward?: WireRequest;
  /** The edge cannot take it. It is still logged, never passed unseen. */
  unusable?: { status: number; message: string; fix?: string };
  /** Telemetry: it gets 204, and is no miss. */
  dropped?: boolean;
}

let mcpModes: Promise<typeof import('./mcp/modes.js')> | undefined;

function byMode(exchange: Exchange): Promise<void> {
  if (exchange.call.protocol.name === 'mcp') {
    mcpModes ??= import('./mcp/modes.js');
    return mcpModes.then(({ byMcpMode }) => byMcpMode(exchange));
  }
  switch (exchange.session.setup.mode) {
    case 'replay':
      return exchange.upstream.liveInReplay ? goLive(exchange) : replay(exchange);
    case 'record':
      return record(exchange);
    case 'observe':
      return goLive(exchange);
  }
}

async function overridden(exchange: Exchange): Promise<void> {
  const { call, client, override } = exchange;
  if (override?.delay) await exchange.wait(override.delay);
  if (override?.reset) {
    await exchange.log({ outcome: 'overridden' });
    return client.reset();
  }
  if (!override?.respond) return byMode(exchange);
  const given = call.protocol.respond?.(override.respond, call) ?? responseFor(override.respond);
  await exchange.log({ outcome: 'overridden', given });
  client.send(given);
}

function refuseUnusable(
  exchange: Exchange,
  { status, message, fix }: NonNullable<Arrival['unusable']>,
): Promise<void> {
  if (exchange.session.setup.mode !== 'replay')
    return exchange.refuse({ status, outcome: 'failed', message });
  return refuseAsMiss(
    exchange,
    { reason: 'new', message, nearest: null, differences: [], fix },
    status,
    message,
  );
}

async function drop(exchange: Exchange): Promise<void> {
  const given = { status: 204, headers: [], body: NO_BYTES };
  exchange.call = { ...exchange.call, kind: 'protocol' };
  await exchange.log({ outcome: 'dropped', given });
  exchange.client.send(given);
}

function pass(session: ProxySession, arrival: Arrival, client: Client): Promise<void> {
  const { resolver, request } = arrival;
  const upstream: Upstream = resolver.upstream;
  let { unusable } = arrival;
  const redacted = session.redactor.request(upstream.name, request);
  let call: Call;
  try {
    call = resolver.resolve(redacted);
  } catch (error) {
    if (!(error instanceof JsonTooDeep)) throw error;
    call = resolver.resolve({ ...redacted, target: splitTarget(redacted.target)[0], body: NO_BYTES });
    unusable = { status: 400, message: `Toolreel refused the request: its ${error.message}.` };
  }
  const exchange = new Exchange(session, upstream, call, arrival.onward ?? request, client);
  if (arrival.dropped) return drop(exchange);
  if (unusable) return refuseUnusable(exchange, unusable);
  const { decision, objection } = rulingOn(call, {
    policy: session.setup.project.config.policy,
    ...session.rules,
  });
  exchange.decision = decision;
  const message =
    objection &&
    `The call to ${objection.tool} ${objection.cause === 'unapproved' ? 'needs approval, which was not given' : 'is not allowed'}.`;
  if (message) return exchange.refuse({ status: 403, outcome: 'blocked', message });
  const changed = call.kind === 'model' ? checkSentTools(exchange) : undefined;
  if (changed) return exchange.refuse({ status: 424, outcome: 'failed', message: changed });
  exchange.override =
    call.kind === 'protocol' && call.protocol.name !== 'http' ? undefined : session.overrides.take(call);
  return exchange.override ? overridden(exchange) : byMode(exchange);
}

/** The one way through, for every transport: redact, resolve, policy, override, mode, journal, reply. */
export async function handleCall(session: ProxySession, arrival: Arrival, client: Client): Promise<void> {
  session.enter();
  try {
    // After one call went unlogged, a take of the later ones would hold answers from an unknown state.
    if (session.tally.fault) throw new JournalFailed(session.tally.fault);
    await pass(session, arrival, client);
  } catch (error) {
    const isJournal = error instanceof JournalFailed;
    session.tally.fault ??= session.redactor.scrub(
      isJournal
        ? error.message
        : `internal error: ${error instanceof Error ? error.stack : messageOf(error)}`,
    );
    const message = `Toolreel cannot answer: ${isJournal ? error.message : 'internal error'}`;
    client.send(refusalResponse({ status: isJournal ? 507 : 500, outcome: 'failed', message }));
  } finally {
    session.leave();
  }
}
