import { EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { preview } from '../../base/json/differences.js';
import { recordCasesCommand } from '../../evaluation/runs/advice.js';
import { holdsForAgents } from '../../proxy/journal/takes.js';
import { MissingCredential } from '../../proxy/live/credentials.js';
import type { Call } from '../../traffic/calls/call.js';
import { IdempotencyKeys } from '../../traffic/calls/idempotency.js';
import { asksForOwnToken } from '../../traffic/calls/oauth.js';
import type { WireResponse } from '../../traffic/calls/wire.js';
import type { Take } from '../../traffic/recordings/format.js';
import type { TakeDestination } from '../../traffic/recordings/write.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { answerOf } from '../../traffic/replay/recorded.js';
import { hasSameContent } from '../../traffic/replay/world/answered.js';
import { describeDifferences } from '../../traffic/replay/world/differences.js';
import { writeOf } from '../../traffic/replay/writes.js';
import { answerFields } from '../../traffic/values/messages.js';
import { idNameOf } from '../../traffic/values/vocabulary.js';
import type { Expedition } from './expedition.js';
import { TakesFirstReplay } from './growing-recording.js';
import type { Itinerary } from './itinerary.js';
import { LiveNames } from './live-names.js';
import type { LiveVisit } from './live-visit.js';
import { plannedCallOf } from './planned-calls.js';
import { bestProbes, isComparable, type RecalledCall, type SandboxCheck } from './probe.js';
import { leftoverIn, notResetError, tellingReads } from './reset-evidence.js';

export interface WalkAnswer {
  response: WireResponse;
  from: 'take' | 'explored' | 'sandbox';
  changesState: boolean;
}

export interface WalkContext {
  itinerary: Itinerary;
  expedition: Expedition;
  index: ReplayIndex;
  checks: SandboxCheck;
  /** Runs the `setup`, and opens a session. */
  openVisit(): Promise<[LiveVisit, TakeDestination]>;
}

/**
 * One way through a case's states. The recording answers what it can. Only for a call that it lacks is the sandbox
 * reset, checked, and brought to the same state, so what is explored already costs nothing.
 */
export class Walk {
  /** The sandbox is in an unknown state or out of reach, so nothing more can be sent. */
  isOver = false;
  /** False once the sandbox has disagreed with the recording. */
  isTrusted = true;
  /** Reads that were sent again only to pair their ids. */
  repeatedReads = 0;
  /** A write has gone to the sandbox. */
  hasWritten = false;
  private readonly replay: TakesFirstReplay;
  private readonly idempotencyKeys = new IdempotencyKeys();
  /** What the recording has answered since the sandbox last caught up. */
  private readonly behind: RecalledCall[] = [];
  /** Ids that only an earlier visit has shown. A `setup` may have given their objects others. */
  private readonly earlierIds = new Set<string>();
  private readonly shownIds = new Set<string>();
  /** By key: what the recording answered to the reads that the sandbox has caught up with. */
  private readonly earlierAnswers = new Map<string, WireResponse>();
  private live: { visit: LiveVisit; names: LiveNames } | undefined;
  /** The upstreams that have given a recorded answer again. */
  private readonly checked = new Set<string>();

  constructor(private readonly context: WalkContext) {
    this.replay = new TakesFirstReplay(context.index);
  }

  private noteIds(call: Call, response: WireResponse, ids: Set<string>): void {
    for (const { name, value } of answerFields(call.protocol, response)) if (idNameOf(name)) ids.add(value);
  }

  /** The recording's answer in this state, if it has one. */
  recall(call: Call): WalkAnswer | undefined {
    const served = this.replay.serve(this.idempotencyKeys.note(call));
    if (!served || served.approximate) return undefined;
    const { recorded, response } = served;
    const isExplored = recorded.take.file.explored !== undefined;
    this.behind.push({ call, recorded });
    this.noteIds(call, response, isExplored && !recorded.write ? this.earlierIds : this.shownIds);
    return { response, from: isExplored ? 'explored' : 'take', changesState: recorded.write !== undefined };
  }

  /** Undefined when it got no answer that an agent would get too. */
  private async send(planned: Call): Promise<WireResponse | undefined> {
    const { expedition, itinerary } = this.context;
    const { visit, names } = this.live as NonNullable<Walk['live']>;
    const call = names.asLive(planned);
    if (!call || this.isOver || itinerary.permission.objectionTo(call)) return undefined;
    this.isOver = expedition.stop.aborted || !expedition.affords([call], false);
    if (this.isOver) return undefined;
    const attempt = await expedition.backOff
      .attempt(visit.upstreamOf(call), () => visit.send(call))
      .catch((error) => {
        // The API hands this one out, as after a login that is still to come.
        if (error instanceof MissingCredential && !error.isSupplied) return undefined;
        throw error;
      });
    const logged = attempt && visit.last(call);
    if (!attempt || logged?.outcome === 'blocked') return undefined;
    expedition.pay(call);
    this.hasWritten ||= call.effect === 'write';
    if ('reason' in attempt) {
      expedition.faults.add(attempt.reason);
      this.isOver = attempt.isFinal;
      return undefined;
    }
    // A read that was answered 201 has changed the state.
    const hasCreated = call.effect === 'read' && attempt.status === 201 && !call.readsWith201;
    if (hasCreated) itinerary.permission.noteCreation(call);
    this.isOver = hasCreated || logged?.effect !== call.effect;
    if (!logged?.response || this.isOver) return undefined;
    if (logged.response.status === 401)
      expedition.faults.add(`${call.upstream} refused the credential (401) for ${call.tool}`);
    if (!holdsForAgents(logged)) return undefined;
    names.note(call, logged.request, logged.response);
    return logged.response;
  }

  /** Sends a call that the recording has, and throws if the sandbox disagrees. Says whether it was answered. */
  private async repeat({ call, recorded }: RecalledCall): Promise<boolean> {
    if (!(await this.send(call))) return false;
    const differences = this.live?.names.compareLast(recorded) ?? [];
    if (differences.length === 0) return true;
    this.isTrusted = false;
    const { id } = this.context.itinerary.one;
    const { explored, recording, id: take } = recorded.take.file;
    throw new ToolreelError(
      'sandbox_differs',
      `${id}: the API disagrees with ${explored ? 'what was explored as' : 'take'} ${recording}/${take}, so nothing that was just explored for this case was kept.\n` +
        `${call.tool} ${preview(call.args, 100)} differs in ${describeDifferences(differences)}`,
      `Make the case's "setup" restore what was recorded, or list a field that changes by itself under "volatile".\n` +
        `If the data has moved on, record again with: ${recordCasesCommand({}, [id], '--fresh')}`,
      { exitCode: EXIT_FINDING },
    );
  }

  private async check(probe: RecalledCall): Promise<void> {
    const { itinerary, expedition } = this.context;
    const { sent } = expedition;
    if (await this.repeat(probe)) this.checked.add(probe.call.upstream);
    else if (expedition.sent > sent && !this.checked.has(probe.call.upstream)) {
      // It went out and showed nothing, so the sandbox is not known to be right.
      this.isOver = true;
      expedition.faults.add(
        `${itinerary.one.id}: the check of the sandbox with ${probe.call.tool} got no usable answer`,
      );
    }
  }

  /** The reads of one state. Some check the sandbox; where that has other ids or times, a take's pair them. */
  private async repeatReads(recalled: readonly RecalledCall[]): Promise<void> {
    const { index, itinerary, checks } = this.context;
    const reads = recalled.filter(
      (read) => isComparable(read, index) && !itinerary.permission.objectionTo(read.call),
    );
    const writes = itinerary.ways.flat().flatMap(({ write }) => write?.call ?? []);
    const unchecked = reads.filter(({ call }) => !this.checked.has(call.upstream));
    const probes = bestProbes(unchecked, writes, index, checks);
    for (const probe of probes) await this.check(probe);
    for (const read of this.live?.names.areAsRecorded ? [] : reads) {
      if (probes.includes(read) || read.recorded.take.file.explored || this.hasNothingToPair(read)) continue;
      this.repeatedReads += Number(await this.repeat(read));
    }
    for (const { call, recorded } of reads) this.earlierAnswers.set(call.key, answerOf(recorded));
  }

  /** Where only writes make new ids, an answer that they left as it was has none. */
  private hasNothingToPair({ call, recorded }: RecalledCall): boolean {
    const earlier = this.earlierAnswers.get(call.key);
    const isRebuilt = this.live?.names.isRebuilt || this.context.index.world.isRebuilt;
    return !isRebuilt && earlier !== undefined && hasSameContent(earlier, answerOf(recorded));
  }

  private async open(): Promise<void> {
    const { index, openVisit } = this.context;
    const [visit, destination] = await openVisit();
    this.live = { visit, names: new LiveNames(index, destination) };
    const opening = (
      (index.takes.findLast(({ file }) => !file.explored) ?? index.takes.at(-1))?.calls ?? []
    ).filter(({ subject, answered }) => answered && subject.kind === 'protocol');
    const logins = opening
      .filter((one) => answerOf(one).status < 400)
      .map((one) => one.take.resolve(one))
      .filter(asksForOwnToken);
    for (const call of new Map(logins.map((login) => [login.key, login])).values()) await this.send(call);
  }

  private async catchUp(): Promise<void> {
    if (!this.live) await this.open();
    let reads: RecalledCall[] = [];
    for (const recalled of this.behind.splice(0)) {
      if (recalled.call.effect === 'read' && !recalled.recorded.write) reads.push(recalled);
      if (!recalled.recorded.write) continue;
      await this.repeatReads(reads);
      reads = [];
      if (!(await this.repeat(recalled))) this.isOver = true;
    }
    await this.repeatReads(reads);
  }

  /** After writes were sent: throws if the reads recalled so far show that the `setup` does not undo them. */
  async checkReset(): Promise<void> {
    const { index, itinerary, expedition } = this.context;
    const reads = this.behind.filter(
      (read) => isComparable(read, index) && !itinerary.permission.objectionTo(read.call),
    );
    const probes = tellingReads(reads, index);
    const leftover = probes.length === 0 ? leftoverIn(reads, index) : undefined;
    if (leftover) {
      this.isTrusted = false;
      throw notResetError(itinerary.one.id, leftover);
    }
    // A check that does not fit within the limits holds back nothing that was asked for.
    if (
      probes.length === 0 ||
      !expedition.affords(
        probes.map(({ call }) => call),
        true,
      )
    )
      return;
    await this.open();
    for (const probe of probes) await this.check(probe);
  }

  private hasDoubtfulId(call: Call): boolean {
    const values = Object.values(plannedCallOf(call).args).flat().map(String);
    return values.some((value) => this.earlierIds.has(value) && !this.shownIds.has(value));
  }

  /** The sandbox's answer, under the recording's names. Undefined when the call was not sent, or got none to keep. */
  async ask(call: Call, isGuess: boolean): Promise<WalkAnswer | undefined> {
    const { expedition, itinerary } = this.context;
    const owed = this.behind.filter(({ recorded }) => recorded.write).map((recalled) => recalled.call);
    const check = this.checked.size > 0 ? [] : this.behind.slice(0, 1).map((recalled) => recalled.call);
    if (this.isOver || itinerary.permission.objectionTo(call)) return undefined;
    const upstream = this.context.index.resolvers.get(call.upstream)?.upstream;
    if (!upstream || expedition.backOff.hasGivenUp(upstream)) return undefined;
    if (!expedition.affords([...check, ...owed, call], isGuess)) return undefined;
    await this.catchUp();
    if (!expedition.affords([call], isGuess) || (this.live?.names.isRebuilt && this.hasDoubtfulId(call)))
      return undefined;
    const live = await this.send(call);
    const response = live && this.live?.names.asRecorded(call, live);
    if (!response) return undefined;
    this.noteIds(call, response, this.shownIds);
    const write = writeOf(call, response);
    if (write) this.replay.state.apply(write);
    return { response, from: 'sandbox', changesState: write !== undefined };
  }

  /** Saves what it found. It gives that as a visit, if it found anything. */
  async close(): Promise<Take | undefined> {
    return this.live?.visit.close(this.isTrusted);
  }
}
