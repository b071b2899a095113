import type { Miss } from '../../project/trajectory/entry.js';
import type { Call } from '../calls/call.js';
import { reusingIdempotencyKey } from '../calls/idempotency.js';
import { withPartialHeaders } from '../calls/partial-headers.js';
import type { WireResponse } from '../calls/wire.js';
import type { Redactor } from '../secrets/redactor.js';
import { fixtureKeys } from './fixture-key.js';
import type { Recognition } from './hidden/recognition.js';
import type { ReplayIndex } from './index.js';
import { Echo } from './loosening/echo.js';
import { readsSeries, withSeriesMoved } from './loosening/series.js';
import { explainMiss } from './miss.js';
import type { RecordedCall } from './recorded.js';
import { answerOf, playedAnswerOf } from './recorded.js';
import { ReplayState } from './state.js';

/** A recorded answer, with the session's own values in it. */
export interface ServedAnswer {
  recorded: RecordedCall;
  response: WireResponse;
  /** It answered a call of similar wording. */
  approximate?: true;
  renamed?: true;
}

/** A recorded answer that needs no session's values, such as a handshake's. */
export function servedAsIs(recorded: RecordedCall): ServedAnswer {
  return { recorded, response: answerOf(recorded) };
}

/** One session's replay: it finds a call under the recording's names, and gives the answer under the session's. */
export class SessionReplay {
  private current: ReplayState;
  private echo = new Echo();
  private builds: number;
  /** The calls so far, kept only if the index may be built again. */
  private readonly history: [Call, number][] | undefined;

  /** Without a redactor, stand-ins for credentials are not recognised. */
  constructor(
    protected readonly index: ReplayIndex,
    private readonly redactor?: Redactor<Recognition>,
  ) {
    this.current = new ReplayState(index);
    this.builds = index.builds;
    this.history = index.identities.hasSeveralSalts ? [] : undefined;
  }

  /**
   * Fingerprints with different salts cannot be compared, so that two takes hide the same value shows only when a
   * session sends it. The index is then built again, and each session goes through its calls so far once more.
   */
  get state(): ReplayState {
    if (this.builds === this.index.builds) return this.current;
    this.builds = this.index.builds;
    this.current = new ReplayState(this.index);
    this.echo = new Echo();
    for (const [call, now] of this.history?.splice(0) ?? []) this.serveOnce(call, now);
    return this.current;
  }

  /** The key under which the index has the call, where a stand-in for a credential hides it or a fixture has its own. */
  private knownKey(call: Call, now: number): string | undefined {
    const { index, redactor } = this;
    const refined = (key: string): string => index.keyOfSent(key === call.key ? call : { ...call, key }, now);
    const isRecorded = (key: string): boolean => index.answers.has(refined(key));
    const own = refined(call.key);
    if (index.answers.has(own)) return own;
    const standIn = redactor && index.standIns.keyFor(call, redactor, isRecorded);
    if (standIn) return refined(standIn);
    const manifest = index.resolvers.get(call.upstream)?.upstream.manifest;
    return index.hasFixtures ? fixtureKeys(call, manifest).find((key) => index.answers.has(key)) : undefined;
  }

  /** Takes of format 1 stored fewer headers. */
  private keyInOlderTakes(call: Call, now: number): string | undefined {
    const partial = withPartialHeaders(call);
    const key = partial && this.knownKey(partial, now);
    return key && this.index.answers.get(key)?.all.every(({ take }) => take.file.partialHeaders)
      ? key
      : undefined;
  }

  /** The call as the recording would have it: with the recorded agent's made-up values, and under its key there. */
  asRecorded(sent: Call, now = Date.now()): Call {
    let first: Call | undefined;
    for (const request of this.echo.asRecorded(sent)) {
      const renamed =
        request === sent.request ? undefined : this.index.resolvers.get(sent.upstream)?.resolve(request);
      const call = renamed ? reusingIdempotencyKey(renamed, sent.keyed.reusesIdempotencyKey) : sent;
      const key = this.knownKey(call, now) ?? this.keyInOlderTakes(call, now);
      if (key) return key === call.key ? call : { ...call, key };
      first ??= call;
    }
    return { ...(first as Call), key: this.index.keyOfSent(first as Call, now) };
  }

  /** Where takes disagree because they asked for different things, the one that asked for the same is the right one. */
  protected preferenceFor(call: Call): ((recorded: RecordedCall) => boolean) | undefined {
    if (!this.index.world.hasConflicts || call.effect === 'write' || call.loosened.length === 0)
      return undefined;
    const exact = call.exactKey();
    return (recorded) => !recorded.take.file.explored && recorded.take.resolve(recorded).exactKey() === exact;
  }

  private approximately(call: Call): RecordedCall | undefined {
    const { index, state } = this;
    const isPlain = call.rules.aged.length === 0 && index.disproved.of(call).length === 0;
    if (call.rules.similar.length === 0 || !isPlain || state.obstacleTo(call)) return undefined;
    for (const { subject } of index.similar.near(call)) {
      const recorded = state.serve({ ...call, key: subject.key });
      if (recorded) return recorded;
    }
    return undefined;
  }

  /** The answer that the recording vouches for, if any. Serving a write changes the state. */
  serve(sent: Call, now = Date.now()): ServedAnswer | undefined {
    return this.serveOnce(sent, now);
  }

  private serveOnce(sent: Call, now: number): ServedAnswer | undefined {
    const call = this.asRecorded(sent, now);
    const exact = this.state.serve(call, this.preferenceFor(call));
    const recorded = exact ?? this.approximately(call);
    if (!recorded) return undefined;
    this.history?.push([sent, now]);
    this.echo.note(recorded, sent);
    const played = playedAnswerOf(recorded);
    const moved = readsSeries(sent) ? withSeriesMoved(played.response, recorded, sent) : played.response;
    const response = played.naming === 'unclear' ? undefined : this.echo.asSent(moved);
    const isRenamed = played.naming === 'renamed' || response !== played.response;
    return (
      response && {
        recorded,
        response,
        approximate: exact ? undefined : true,
        renamed: isRenamed || undefined,
      }
    );
  }

  /** The newest take's answers in this state, without using any up. */
  peek(call: Call): readonly RecordedCall[] {
    return this.state.peek({ ...call, key: this.index.keyOfSent(call, Date.now()) });
  }

  /** Why `serve` had no answer. */
  explain(sent: Call, now = Date.now()): Miss {
    return explainMiss(this.asRecorded(sent, now), this.state);
  }
}
