import { explain, messageOf, ToolreelError } from '../base/errors.js';
import { JsonTooDeep } from '../base/json/value.js';
import { endOfTurn } from '../base/promise.js';
import { withPeers } from '../project/rules/call-names.js';
import { realMatchesOf, rulingOn } from '../project/rules/policy.js';
import type { Miss } from '../project/trajectory/entry.js';
import type { Call } from '../traffic/calls/call.js';
import { withOtherReadings } from '../traffic/calls/other-readings.js';
import type { Resolver } from '../traffic/calls/resolver.js';
import type { WireRequest, WireResponse } from '../traffic/calls/wire.js';
import { NO_BYTES, splitTarget } from '../traffic/calls/wire.js';
import type { ProtocolDriver } from './drivers.js';
import type { Client } from './edges/client.js';
import { Exchange, JournalFailed } from './exchange.js';
import type { Transport } from './live/dispatcher.js';
import { ReplyScreen } from './models/screen.js';
import type { Enclosure } from './session/open-runs.js';
import { checkSentTools } from './session/sent-tools.js';
import type { ProxySession } from './session/session.js';
import { finalStatusFor, refusalOf, refusalResponse } from './sources/refusal.js';
import type { Answer, AnswerFacts, Outbound } from './sources/source.js';

/** Why an edge cannot take a request. The request is still logged, never passed unseen. */
export interface UnusableRequest {
  status: number;
  message: string;
  /** What would make it usable. In replay the agent does not hear this. */
  advice?: string;
}

/** A request as an edge hands it over. */
export interface Arrival {
  resolver: Resolver;
  /** Decompressed, and with the upstream's own origin. */
  request: WireRequest;
  /** What the API gets, where that differs: the bytes as they were compressed. */
  onward?: WireRequest;
  /** The way to the live API. A process that only replays has none. */
  transport?: Transport;
  unusable?: UnusableRequest;
  /** The function or command that it was made inside. */
  enclosure?: Enclosure;
  /** It gets this reply, as telemetry does, and is no miss. */
  droppedWith?: WireResponse;
}

const WRITE_IN_DOUBT: AnswerFacts = {
  outcome: 'failed',
  error: 'Toolreel stopped before the answer came.',
  inDoubt: true,
  isOpen: true,
};

function understood(
  session: ProxySession,
  { resolver, request, unusable }: Arrival,
): [Call, UnusableRequest | undefined] {
  const redacted = session.redactor.request(resolver.upstream.name, request);
  try {
    return [resolver.resolve(redacted), unusable];
  } catch (error) {
    if (!(error instanceof JsonTooDeep)) throw error;
    const bare = resolver.resolve({ ...redacted, target: splitTarget(redacted.target)[0], body: NO_BYTES });
    return [bare, { status: 400, message: `Toolreel refused the request: its ${error.message}.` }];
  }
}

function refusalOfUnusable(
  { call, session }: Exchange,
  { status, message, advice }: UnusableRequest,
): Answer {
  if (!session.plan.rules.isOffline) return refusalOf(call, { status, outcome: 'failed', message });
  const miss: Miss = {
    reason: 'new',
    message: advice ? `${message} ${advice}` : message,
    nearest: null,
    differences: [],
  };
  return refusalOf(call, { status, outcome: 'unrecorded', message }, { miss });
}

/** Gives a request the names of the model's call. Rules see real values, and the call keeps only what they made of them. */
function prepareForRules(exchange: Exchange, { resolver, request }: Arrival): void {
  const { call, session, named } = exchange;
  if (session.patterns.length === 0) return;
  const behind = call.kind === 'tool' ? session.models?.namesBehind(call, session.redactor) : undefined;
  exchange.named = withPeers(
    withOtherReadings(named, call, resolver, session.forbidding),
    behind?.redacted ?? [],
  );
  const isAsSent = call.request.target === request.target && call.request.body.equals(request.body);
  if (isAsSent && !behind?.real.length) return;
  const sent = isAsSent ? call : resolver.resolve(request);
  const { tool, args, aliases } = withOtherReadings(sent, sent, resolver, session.forbidding);
  const real = withPeers({ ...named, tool, args, aliases, request }, behind?.real ?? []);
  exchange.named.realMatches = realMatchesOf(real, exchange.named, session.patterns);
}

/** The refusal of a call that may not go ahead. It also notes the policy's decision. */
function guard(exchange: Exchange, arrival: Arrival): Answer | undefined {
  const { call, session } = exchange;
  prepareForRules(exchange, arrival);
  const { decision, objection } = rulingOn(exchange.named, session.guards);
  exchange.decision = decision;
  if (objection) {
    const isHeld = objection.cause === 'unapproved';
    if (!isHeld && session.plan.rules.failsOnViolation) session.tally.addViolation(objection.tool);
    const why = isHeld ? 'needs approval, which was not given' : 'is not allowed';
    return refusalOf(call, {
      status: 403,
      outcome: 'blocked',
      message: `The call to ${objection.tool} ${why}.`,
    });
  }
  const message = call.kind === 'model' ? checkSentTools(call, session) : undefined;
  return message
    ? refusalOf(call, { status: finalStatusFor(call, 424), outcome: 'failed', message })
    : undefined;
}

function outboundOf(exchange: Exchange, { request, onward = request, transport }: Arrival): Outbound {
  const announceWrite = (): Promise<void> => {
    exchange.session.hasWrittenLive = true;
    return exchange.log(WRITE_IN_DOUBT);
  };
  return { request: onward, transport, announceWrite };
}

/** Waiting only for what is still to come keeps calls in the order of their arrival. */
function askFrom(
  first: number,
  exchange: Exchange,
  arrival: Arrival,
  driver?: ProtocolDriver,
): Promise<Answer> | Answer {
  const { session, upstream, call, isInWorkspace } = exchange;
  const plain = session.plan.sourcesOf(upstream, call.kind, isInWorkspace)[first];
  if (!plain) throw new Error('no source answered');
  const source = driver?.wrap(plain) ?? plain;
  const given =
    source.kind === 'live' ? source.answer(exchange, outboundOf(exchange, arrival)) : source.answer(exchange);
  if (given instanceof Promise)
    return given.then((answer) => answer ?? askFrom(first + 1, exchange, arrival, driver));
  return given ?? askFrom(first + 1, exchange, arrival, driver);
}

function askSources(exchange: Exchange, arrival: Arrival): Promise<Answer> | Answer {
  const loading = exchange.session.drivers.of(exchange.call.protocol);
  return loading?.then((driver) => askFrom(0, exchange, arrival, driver)) ?? askFrom(0, exchange, arrival);
}

async function sendStream(
  exchange: Exchange,
  { stream, lastHeaders }: Answer,
  client: Client,
): Promise<void> {
  for await (const step of stream ?? []) {
    if (step === 'reset') return client.reset();
    if (Buffer.isBuffer(step)) client.write(step);
    else await exchange.log(step);
  }
  client.end(lastHeaders?.());
}

function answerTo(
  exchange: Exchange,
  arrival: Arrival,
  unusable: UnusableRequest | undefined,
): Promise<Answer> | Answer {
  const { droppedWith: given } = arrival;
  if (given) return { facts: { outcome: 'dropped', given }, reply: given };
  if (unusable) return refusalOfUnusable(exchange, unusable);
  const { call, session } = exchange;
  if (call.kind !== 'model' || !session.models)
    return guard(exchange, arrival) ?? askSources(exchange, arrival);
  const screen = new ReplyScreen(exchange, session.models);
  return (
    guard(exchange, arrival) ??
    Promise.resolve(askSources(exchange, arrival)).then((answer) => screen.screen(answer))
  );
}

/** A side file is read when its answer is first served, and may turn out to have changed. */
function faultOf(error: unknown): string {
  if (error instanceof ToolreelError) return explain(error);
  return `internal error: ${error instanceof Error ? error.stack : messageOf(error)}`;
}

/** The one way through, for every edge: redact, understand, policy, sources, journal, reply. */
export async function handleCall(session: ProxySession, arrival: Arrival, client: Client): Promise<void> {
  session.inFlight.enter();
  try {
    // Calls that are handled in a row find the code in the processor's cache, which saves a tenth of the time.
    await endOfTurn();
    // After one call went unlogged, a take of the later ones would hold answers from an unknown state.
    if (session.tally.fault) throw new JournalFailed(session.tally.fault);
    const [call, unusable] = understood(session, arrival);
    const exchange = new Exchange(session, arrival.resolver.upstream, call, client);
    exchange.enclosure = arrival.enclosure;
    const answer = await answerTo(exchange, arrival, unusable);
    // Nothing reaches the agent before the facts that cover it are on disk.
    await exchange.log(answer.facts);
    if (!answer.reply) return client.reset();
    if (!answer.stream) return client.send(answer.reply);
    client.begin(answer.reply);
    await sendStream(exchange, answer, client);
  } catch (error) {
    const isJournal = error instanceof JournalFailed;
    session.tally.fault ??= session.redactor.scrub(isJournal ? error.message : faultOf(error));
    const message = `Toolreel cannot answer: ${isJournal ? error.message : 'internal error'}`;
    client.send(refusalResponse({ status: isJournal ? 507 : 500, outcome: 'failed', message }));
  } finally {
    session.inFlight.leave();
  }
}
