import { Alignment, type AppliedWrite } from './alignment.js';
import { Divergence } from './divergence.js';
import type { RecordedAnswers, ReplayIndex } from './index.js';
import { Ledger, type WriteTotal } from './ledger.js';
import type { IndexedTake, RecordedCall } from './recorded.js';
import { type CallIdentity, ID_RANGE, mustKeepOrder, type Write } from './writes.js';

type Run = readonly RecordedCall[];

/** One session's progress through a recording: the writes it has made and the answers it has had. */
export class ReplayState {
  private readonly applied: AppliedWrite[] = [];
  private readonly ledger = new Ledger();
  private readonly occurrences = new Map<number, number>();
  private readonly sent = new Map<string, number>();
  private readonly divergences = new Map<IndexedTake, Divergence>();
  private readonly alignments = new Map<IndexedTake, Alignment>();
  /** How many answers of a run are used up. Runs of one answer are listed only when that matters. */
  private readonly cursors = new Map<Run, number>();
  private readonly servedRaced = new Set<RecordedCall>();

  constructor(readonly index: ReplayIndex) {}

  /** The answer that the recording vouches for, if any. Serving a write changes the state. */
  serve(call: CallIdentity): RecordedCall | undefined {
    const answers = this.index.answers.get(call.key);
    if (!answers) return undefined;
    const state = this.ledger.stateOf(call);
    const run = this.runFor(call, answers, state);
    // A read prefers any answer that overlapped nothing. A write stays with the newest take, or later calls would miss.
    const raced =
      run && call.effect === 'read'
        ? undefined
        : this.racedFor(call, answers, state, run?.[0]?.take.rank ?? 0);
    const cursor = run ? (this.cursors.get(run) ?? 0) : 0;
    const next = run?.[cursor];

    let chosen = next ?? run?.at(-1);
    const isNewer = raced && raced.take !== chosen?.take;
    if (raced && (isNewer || (!this.servedRaced.has(raced) && (!next || raced.position < next.position)))) {
      chosen = raced;
      this.servedRaced.add(raced);
    } else if (run && next && (run.length > 1 || answers.raced)) this.cursors.set(run, cursor + 1);

    if (chosen?.write) this.apply(chosen.write, chosen.take);
    return chosen;
  }

  /** The newest take's answers in this state, without using any up. */
  peek(call: CallIdentity): Run {
    const answers = this.index.answers.get(call.key);
    if (!answers) return [];
    const state = this.ledger.stateOf(call);
    return this.runFor(call, answers, state) ?? [this.racedFor(call, answers, state, 0) ?? []].flat();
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

  private runFor(call: CallIdentity, answers: RecordedAnswers, state: WriteTotal): Run | undefined {
    return answers.runs.get(state.sum)?.findLast(([first]) => first && this.inOrder(first.take, call, state));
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
    for (const run of answers.raced?.get(state.count)?.toReversed() ?? []) {
      const { take } = run[0] as RecordedCall;
      if (take.rank < leastRank) break;
      const mayStand = (candidate: RecordedCall): boolean => this.mayStandHere(candidate, state);
      const fitting =
        this.nextOf(run, (candidate) => this.isAsSent(candidate) && mayStand(candidate)) ??
        this.nextOf(run, mayStand);
      if (fitting && this.inOrder(take, call, state)) return fitting;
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

  private isMade({ write, occurrence }: RecordedCall): boolean {
    return this.timesMade(write as Write) > occurrence;
  }

  /** A server that takes calls in turn, as most do on stdio, answered this one after the writes sent before it. */
  private isAsSent({ position, racing = [] }: RecordedCall): boolean {
    return racing.every((other) => this.isMade(other) === other.position < position);
  }

  /** The session must hold every write that had ended, and beyond those only ones that overlapped. */
  private mayStandHere(
    { write, occurrence, state: least, racing = [] }: RecordedCall,
    state: WriteTotal,
  ): boolean {
    if (write && this.timesMade(write) !== occurrence) return false;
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
