import { Readable } from 'node:stream';
import type { Override } from '../../project/config/rules.js';
import type { NamedCall } from '../../project/rules/call-names.js';
import type { AdvisedReplay } from '../../traffic/advice/advised-replay.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import type { IdempotencyKeys } from '../../traffic/calls/idempotency.js';
import type { Overrides } from '../../traffic/calls/overrides.js';
import { patched } from '../../traffic/calls/overrides.js';
import type { WireRequest, WireResponse } from '../../traffic/calls/wire.js';
import type { Recognition } from '../../traffic/replay/hidden/recognition.js';
import type { Redactor } from '../../traffic/secrets/redactor.js';
import type { LoggedCall } from '../journal/logged-call.js';
import type { Transport } from '../live/dispatcher.js';
import type { OpenWork } from '../session/in-flight.js';
import type { SessionPlan } from '../session/plan.js';
import type { SessionTally } from '../session/tally.js';

/** What a source may use of its session. It has no way to the journal, to the agent or to a live API. */
export interface SessionState {
  readonly plan: SessionPlan;
  readonly replay: AdvisedReplay;
  readonly redactor: Redactor<Recognition>;
  readonly overrides: Overrides;
  readonly idempotencyKeys: IdempotencyKeys;
  readonly tally: SessionTally;
  /** The `seq` of the newest call. */
  readonly arrived: number;
  readonly hasWrittenLive: boolean;
  /** The trial's copy of its case's workspace. */
  readonly workspace: string | undefined;
}

/** A call that the policy has let through, as the sources see it: redacted, and waiting for its answer. */
export interface PendingCall {
  readonly call: Call;
  /** The call as rules see it: in its turn, and with the names of the model's call that it is made for. */
  readonly named: NamedCall;
  /** The `seq` of the recorded function or command that made it. */
  readonly parent: number | undefined;
  readonly upstream: Upstream;
  readonly session: SessionState;
  /** The override that applies to it, once the override source has looked. */
  override: Override | undefined;
  /** Milliseconds since it arrived. */
  elapsed(): number;
  /** Waits, but not past the end of the session or of the agent's patience. Says whether the wait ran out. */
  wait(ms: number): Promise<boolean>;
  /** Calls back if the agent leaves before the answer has ended. */
  onGone(listener: () => void): void;
  /** Returns the way to withdraw it. */
  cancelOnClose(work: OpenWork): () => void;
}

/** What the journal keeps about an answer. All of it is redacted. */
export type AnswerFacts = Pick<LoggedCall, 'outcome'> &
  Partial<
    Pick<
      LoggedCall,
      | 'response'
      | 'given'
      | 'error'
      | 'source'
      | 'raced'
      | 'approximate'
      | 'explored'
      | 'renamed'
      | 'miss'
      | 'inDoubt'
      | 'asked'
      | 'withheld'
      | 'answeredAfter'
    >
  > & {
    /** The answer has only begun. Later facts in its stream take the place of these. */
    isOpen?: boolean;
  };

/** Bytes for the agent, facts that are on disk before the next bytes leave, or the end of the connection. */
export type StreamStep = Buffer | AnswerFacts | 'reset';

export interface Answer {
  facts: AnswerFacts;
  /** What the agent gets: a whole answer, or the head of `stream`. Without one, the connection is cut. */
  reply: WireResponse | undefined;
  stream?: AsyncIterable<StreamStep>;
  /** Once the stream has ended: its headers, with any trailers among them. */
  lastHeaders?(): WireResponse['headers'] | undefined;
}

/** A source that needs no live API. Undefined means: ask the next source. */
export interface OfflineSource {
  kind: 'override' | 'recorded' | 'reusable';
  answer(pending: PendingCall): Promise<Answer | undefined> | Answer | undefined;
}

/** What it takes to reach a live API. The pipeline hands it to the live source alone. */
export interface Outbound {
  /** Not redacted: the request as the API would get it. */
  request: WireRequest;
  /** A process that only replays has none. */
  transport: Transport | undefined;
  /** Settles once the journal shows that this write may have happened. */
  announceWrite(): Promise<void>;
}

export interface LiveSource {
  kind: 'live';
  answer(pending: PendingCall, outbound: Outbound): Promise<Answer>;
}

export type AnswerSource = OfflineSource | LiveSource;

/** The answer after the override's `patch`, if there is one. */
export function patchedFor(
  { call, override }: PendingCall,
  response: WireResponse,
): WireResponse | undefined {
  const patch = override?.patch;
  return patch === undefined ? undefined : (call.protocol.patch ?? patched)(response, patch);
}

/** A queue for a stream whose steps come from callbacks. Push `null` to end it. */
export function stepQueue(): Readable {
  return new Readable({ objectMode: true, read() {} });
}
