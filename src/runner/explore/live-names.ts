import type { Call } from '../../traffic/calls/call.js';
import type { Resolver } from '../../traffic/calls/resolver.js';
import type { WireRequest, WireResponse } from '../../traffic/calls/wire.js';
import type { Take } from '../../traffic/recordings/format.js';
import type { AnsweredCall } from '../../traffic/recordings/stored-call.js';
import { buildTake, type TakeDestination } from '../../traffic/recordings/write.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { PlayedTake } from '../../traffic/replay/played-take.js';
import { answeredOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import type { AnsweredInTake } from '../../traffic/replay/world/answered.js';
import { type AnswerDifference, answerDifferences } from '../../traffic/replay/world/differences.js';
import { pairMinted } from '../../traffic/replay/world/minted.js';
import { Renaming } from '../../traffic/values/renaming.js';
import { UNCLEAR } from '../../traffic/values/serial-ids.js';
import { type RenamedCall, subjectOf } from '../../traffic/values/subject.js';

/*
 * After a `setup`, the sandbox has other ids than the takes:
 *
 *   take      POST /comments -> { id: 7 }     PATCH /comments/7
 *   sandbox   POST /comments -> { id: 12 }    PATCH /comments/12
 *
 * `explore` plans under the takes' names, and translates on the way out and back. What it stores is what the sandbox
 * said, and replay renames that as it would any older take.
 */

const afterAll = (call: Call): RenamedCall => ({
  position: Number.MAX_SAFE_INTEGER,
  subject: subjectOf(call),
});

export class LiveNames {
  /** Some object that was there before any write has another id. */
  isRebuilt = false;
  private readonly toLive: Renaming;
  private readonly toRecorded: Renaming;
  /** The visit so far. A call is put in its stored form once, when a comparison first needs it. */
  private readonly unstored: AnsweredCall[] = [];
  private readonly stored: Required<Pick<Take, 'calls' | 'moments'>> = { calls: [], moments: [] };

  constructor(
    private readonly index: ReplayIndex,
    private readonly destination: TakeDestination,
  ) {
    this.toLive = new Renaming(index.world.kinds);
    this.toRecorded = new Renaming(index.world.kinds);
  }

  get areAsRecorded(): boolean {
    return this.toRecorded.isEmpty;
  }

  /** Undefined where it is unclear what an id in it stands for. */
  asLive(call: Call): Call | undefined {
    const request = this.toLive.request(call.request, afterAll(call));
    if (request === call.request) return call;
    const text = request.target + request.body.toString();
    if (text.includes(UNCLEAR) || text.includes(encodeURIComponent(UNCLEAR))) return undefined;
    return (this.index.resolvers.get(call.upstream) as Resolver).resolve(request);
  }

  asRecorded(call: Call, response: WireResponse): WireResponse {
    return this.toRecorded.response(response, afterAll(call)) ?? response;
  }

  note({ upstream, tool }: Call, request: WireRequest, response: WireResponse): void {
    this.unstored.push({ upstream, tool, request, response, time: Date.now() });
  }

  /** Pairs the ids and times of the last answer with those of the recorded one, and gives what still differs. */
  compareLast(recorded: RecordedCall): AnswerDifference[] {
    const latest = buildTake(this.destination, this.unstored.splice(0), new Date().toISOString());
    this.stored.calls.push(...latest.calls);
    this.stored.moments.push(...(latest.moments ?? []));
    const file = { ...latest, ...this.stored };
    const played = new PlayedTake(file, { resolvers: this.index.resolvers, refinedKey: ({ key }) => key });
    const [live, known] = [played.answeredAt(file.calls.length - 1) as AnsweredInTake, answeredOf(recorded)];
    const isRebuilt = pairMinted({ mine: live, theirs: known }, this.toRecorded);
    this.isRebuilt ||= isRebuilt;
    pairMinted({ mine: known, theirs: live }, this.toLive);
    return answerDifferences({ mine: live, theirs: known }, this.toRecorded);
  }
}
