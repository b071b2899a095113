import { entryOf } from '../../base/map-entry.js';
import { Alignment, type AppliedWrite } from './alignment.js';
import { Divergence } from './divergence.js';
import type { RecordedAnswers, ReplayIndex } from './index.js';
import { Ledger, type WriteTotal } from './ledger.js';
import { PollingProgress } from './polling.js';
import { RaceProgress } from './race-progress.js';
import type { IndexedTake, RecordedCall } from './recorded.js';
import { playedAnswerOf } from './recorded.js';
import type { Disagreement } from './world/world.js';
import { type CallIdentity, ID_RANGE, isAboutData, mustKeepOrder, type Write } from './writes.js';

/*
 * The state rule: an answer is served only after the writes that came before it when it was recorded.
 *
 *   recorded   GET /orders/7 -> paid    POST /orders/7/refund    GET /orders/7 -> refunded
 *
 *   session A  GET /orders/7 -> paid    GET /orders/7 -> paid               no write yet, so the first answer again
 *   session B  POST /orders/7/refund    GET /orders/7 -> refunded           the same write, so the later answer
 *   session C  POST /orders/7/refund    POST /orders/7/refund -> a miss     no take has a refund after a refund
 *
 * Each write has a number, made from its key and its answer. A state is the sum of the numbers of the writes that
 * touch the call, so finding an answer is two lookups: by key, and by that sum.
 */

type Run = readonly RecordedCall[];

/** Why an answer that was recorded in the session's state cannot be served. */
export type ReplayObstacle =
  | { kind: 'disagrees'; recorded: RecordedCall; disagreement: Disagreement | undefined }
  | { kind: 'unclear'; recorded: RecordedCall }
  | { kind: 'suspects'; recorded: RecordedCall; lacking: RecordedCall[] };

/** One session's progress through a recording: the writes it has made and the answers it has had. */
export class ReplayState {
  private readonly applied: AppliedWrite[] = [];
  private readonly ledger = new Ledger();
  private readonly occurrences = new Map<number, number>();
  private readonly sent = new Map<string, number>();
  private readonly divergences = new Map<IndexedTake, Divergence>();
  private readonly alignments = new Map<IndexedTake, Alignment>();
  private readonly races = new Map<IndexedTake, RaceProgress>();
  private readonly polling: PollingProgress;
  /** How many of each take's raced answers to a call are used up. */
  private readonly cursors = new Map<Run, number>();
  private readonly servedRaced = new Set<RecordedCall>();
  private readonly servedFrom = new Set<IndexedTake>();

  /** `excluded` has a bit for each take that disagrees with what the session has had. */
  constructor(
    readonly index: ReplayIndex,
    private excluded = 0n,
  ) {
    this.polling = new PollingProgress(index.suspects);
  }

  /** The answer that the recording vouches for, if any. Serving a write changes the state. */
  serve(call: CallIdentity, isPreferred?: (recorded: RecordedCall) => boolean): RecordedCall | undefined {
    const answers = this.index.answers.get(call.key);
    const chosen = answers && this.choose(call, answers, isPreferred);
    if (!chosen) return undefined;
    if (chosen.write) this.apply(chosen.write, chosen.take);
    else this.polling.noteMade(call);
    if (this.index.world.hasConflicts && isAboutData(call)) {
      this.excluded |= this.index.world.excludedBy(chosen);
      this.servedFrom.add(chosen.take);
    }
    return chosen;
  }

  private choose(
    call: CallIdentity,
    answers: RecordedAnswers,
    isPreferred?: (recorded: RecordedCall) => boolean,
  ): RecordedCall | undefined {
    const state = this.ledger.stateOf(call);
    const run =
      (isPreferred && this.runFor(call, answers, state, isPreferred)) ?? this.runFor(call, answers, state);
    const due = run ? this.polling.due(run) : 0;
    if (typeof due !== 'number') return undefined;
    const raced = this.racedInsteadOf(run?.[0], call, answers, state);
    const next = run?.[due];
    const chosen = next ?? run?.at(-1);
    const isNewer = raced && raced.take !== chosen?.take;
    if (raced && (isNewer || (!this.servedRaced.has(raced) && (!next || raced.position < next.position)))) {
      this.servedRaced.add(raced);
      return raced;
    }
    if (run && next && (run.length > 1 || answers.raced)) this.polling.advance(run, due);
    return chosen;
  }

  /**
   * A write stays with the newest take, or later calls would miss. A read prefers an answer that overlapped nothing,
   * unless that would shut out the newer take.
   */
  private racedInsteadOf(
    calm: RecordedCall | undefined,
    call: CallIdentity,
    answers: RecordedAnswers,
    state: WriteTotal,
  ): RecordedCall | undefined {
    const { world } = this.index;
    const raced = answers.raced && this.racedFor(call, answers, state, calm?.take.rank ?? 0);
    if (!raced || !calm || call.effect === 'write' || calm.take.file.explored) return raced;
    return (world.excludedBy(calm) & world.bitOf(raced.take)) !== 0n ? raced : undefined;
  }

  /** The newest take's answers in this state, without using any up. */
  peek(call: CallIdentity): Run {
    const answers = this.index.answers.get(call.key);
    if (!answers) return [];
    const state = this.ledger.stateOf(call);
    return this.runFor(call, answers, state) ?? [this.racedFor(call, answers, state, 0) ?? []].flat();
  }

  /** For a call that `serve` had no answer to. Undefined when nothing is recorded in this state. */
  obstacleTo(call: CallIdentity): ReplayObstacle | undefined {
    const answers = this.index.answers.get(call.key);
    if (!answers) return undefined;
    const state = this.ledger.stateOf(call);
    const servable = this.runFor(call, answers, state);
    const due = servable && this.polling.due(servable);
    if (Array.isArray(due))
      return {
        kind: 'suspects',
        recorded: servable?.[0] as RecordedCall,
        lacking: due.map((one) => one.call),
      };
    const recorded = answers.runs
      .get(state.sum)
      ?.findLast(([first]) => first && this.inOrder(first.take, call, state))?.[0];
    if (recorded && !this.isExcluded(recorded)) return { kind: 'unclear', recorded };
    const other =
      recorded ?? (answers.all.every((one) => this.isExcluded(one)) ? answers.all.at(-1) : undefined);
    return other && { kind: 'disagrees', recorded: other, disagreement: this.disagreementWith(other.take) };
  }

  /** Where a take parts from those that this session has been served from. */
  disagreementWith(take: IndexedTake): Disagreement | undefined {
    return this.index.world.disagreementOf(take, this.servedFrom);
  }

  apply(write: Write, servedFrom?: IndexedTake): void {
    const occurrence = this.timesMade(write);
    this.applied.push({ write, occurrence, sum: this.ledger.stateOf(write).sum, servedFrom });
    this.occurrences.set(write.id, occurrence + 1);
    this.sent.set(write.key, this.timesSent(write) + 1);
    this.ledger.add(write);
  }

  private timesMade({ id }: Write): number {
    return this.occurrences.get(id) ?? 0;
  }

  /** How many of the session's writes had this key, whatever their answers. */
  timesSent({ key }: CallIdentity): number {
    return this.sent.get(key) ?? 0;
  }

  divergenceFrom(take: IndexedTake): Divergence {
    const divergence = this.divergences.get(take) ?? new Divergence(take, this.applied);
    this.divergences.set(take, divergence);
    return divergence;
  }

  writesTouching(call: CallIdentity): number {
    return this.ledger.stateOf(call).count;
  }

  private isExcluded({ take, subject }: RecordedCall): boolean {
    return (
      this.excluded !== 0n && (this.excluded & this.index.world.bitOf(take)) !== 0n && isAboutData(subject)
    );
  }

  private mayServe(recorded: RecordedCall): boolean {
    return !this.isExcluded(recorded) && playedAnswerOf(recorded).naming !== 'unclear';
  }

  /** The newest that fits, unless an older one polled on further. */
  private runFor(
    call: CallIdentity,
    answers: RecordedAnswers,
    state: WriteTotal,
    isWanted?: (recorded: RecordedCall) => boolean,
  ): Run | undefined {
    const runs = answers.runs.get(state.sum) ?? [];
    let stopsEarly: Run | undefined;
    for (let at = runs.length - 1; at >= 0; at--) {
      const run = runs[at] as Run;
      const [first, last] = [run[0] as RecordedCall, run.at(-1) as RecordedCall];
      if (
        !this.mayServe(first) ||
        !this.mayServe(last) ||
        !this.inOrder(first.take, call, state) ||
        isWanted?.(first) === false
      )
        continue;
      if (!first.stopsEarly) return run;
      stopsEarly ??= run;
    }
    return stopsEarly;
  }

  private inOrder(take: IndexedTake, call: CallIdentity, state: WriteTotal): boolean {
    if (state.count < 2) return true;
    const alignment = this.alignments.get(take) ?? new Alignment(take, this.applied);
    this.alignments.set(take, alignment);
    return alignment.holdsFor(call);
  }

  /** From the newest take that has one, no older than `leastRank`: the first that is not used up, else the last. */
  private racedFor(
    call: CallIdentity,
    answers: RecordedAnswers,
    state: WriteTotal,
    leastRank: number,
  ): RecordedCall | undefined {
    for (const run of answers.raced?.after(state.count).toReversed() ?? []) {
      const { take } = run[0] as RecordedCall;
      if (take.rank < leastRank) break;
      const mayStand = (candidate: RecordedCall): boolean => this.mayStandHere(candidate, state);
      const asSent =
        run.length > 1
          ? this.nextOf(run, (candidate) => this.isAsSent(candidate) && mayStand(candidate))
          : undefined;
      const fitting = asSent ?? this.nextOf(run, mayStand);
      if (fitting && this.mayServe(fitting) && this.inOrder(take, call, state)) return fitting;
    }
    return undefined;
  }

  private nextOf(run: Run, fits: (candidate: RecordedCall) => boolean): RecordedCall | undefined {
    let at = this.cursors.get(run) ?? 0;
    while (this.servedRaced.has(run[at] as RecordedCall)) this.cursors.set(run, ++at);
    for (; at < run.length; at++) {
      const candidate = run[at] as RecordedCall;
      if (!this.servedRaced.has(candidate) && fits(candidate)) return candidate;
    }
    return run.findLast(fits);
  }

  private progressIn(take: IndexedTake): RaceProgress {
    return entryOf(this.races, take, () => new RaceProgress(take, this.applied));
  }

  private isMade({ write, occurrence }: RecordedCall): boolean {
    return this.timesMade(write as Write) > occurrence;
  }

  /** A server that takes calls in turn, as most do on stdio, answered this one after the writes sent before it. */
  private isAsSent(recorded: RecordedCall): boolean {
    const { take, position, racing } = recorded;
    if (this.progressIn(take).isJustBefore(recorded)) return true;
    return (racing?.writes ?? []).every((other) => this.isMade(other) === other.position < position);
  }

  /** The session must hold every write that had ended, and beyond those only ones that overlapped. */
  private mayStandHere(recorded: RecordedCall, state: WriteTotal): boolean {
    const { take, write, occurrence, state: least, racing: race } = recorded;
    if (write && this.timesMade(write) !== occurrence) return false;
    if (state.count < least.count || state.count > least.count + (race?.count ?? 0)) return false;
    if (this.progressIn(take).allows(recorded)) return true;
    const racing = race?.writes ?? [];
    const made = racing.filter((other) => this.isMade(other));
    if (made.reduce((sum, other) => (sum + (other.write as Write).id) % ID_RANGE, least.sum) !== state.sum)
      return false;
    // Nor can it have seen a later write without an earlier one.
    const lastStart = made.at(-1)?.position ?? -1;
    const skipped = racing.filter((other) => other.end < lastStart && !this.isMade(other));
    return !skipped.some((early) =>
      made.some((late) => early.end < late.position && mustKeepOrder(early.subject, late.subject)),
    );
  }
}
