import type { JsonObject } from '../../base/json/value.js';
import type { CallName } from '../../project/rules/call-names.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { AskedFacts } from '../../traffic/calls/model/asked-entry.js';
import type { WireRequest, WireResponse } from '../../traffic/calls/wire.js';
import type { HiddenValue } from '../../traffic/secrets/hidden.js';

type SharedFacts =
  | 'seq'
  | 'parent'
  | 'turn'
  | 'withheld'
  | 'upstream'
  | 'kind'
  | 'tool'
  | 'realMatches'
  | 'effect'
  | 'decision'
  | 'outcome'
  | 'error'
  | 'source'
  | 'raced'
  | 'approximate'
  | 'explored'
  | 'renamed'
  | 'override'
  | 'miss';

/** A call as the journal keeps it, redacted. Trajectories and takes are both made from these. */
export interface LoggedCall extends Pick<TrajectoryEntry, SharedFacts> {
  protocol: string;
  args: JsonObject;
  /** The args are just the request's JSON body, so they need not be stored too. */
  argsAreBody?: boolean;
  /** The large args that are read from the request's body, and so are not stored too. */
  argsInBody?: string[];
  aliases?: readonly CallName[];
  /** Of a model's turn: what rules made of each call that it asked for. */
  asked?: readonly AskedFacts[];
  /** Milliseconds since 1970. */
  startedAt: number;
  /** For a protocol that keeps a connection: when it started, on this process's finer clock. */
  at?: number;
  durationMs: number;
  /** The `seq` of the last call that had arrived when this one was answered; absent while it is open. */
  answeredAfter?: number;
  /** It was sent to the API, and no whole answer came: a write may have happened all the same. */
  inDoubt?: boolean;
  /** It worked on the trial's copy of a workspace, as it will in replay. */
  inWorkspace?: boolean;
  /** For a take: the secrets that were first sent by the time of this call. */
  hidden?: HiddenValue[];
  request: WireRequest;
  /** The API's own answer, live or recorded. */
  response?: WireResponse;
  /** What the agent got, where that is something else. */
  given?: WireResponse;
}

export type CallWithoutArgs = Omit<LoggedCall, 'args'>;
