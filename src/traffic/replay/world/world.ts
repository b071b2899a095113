import type { Stepwise } from '../../../base/stepwise.js';
import { nounIn } from '../../values/vocabulary.js';
import type { IndexedTake, RecordedCall } from '../recorded.js';
import type { AnswerDifference } from './differences.js';
import type { RunVerdict } from './fit.js';
import { fitToWorld, isCompared } from './fit.js';

/*
 * Real APIs make up ids and times, so no two takes get the same answers. The newest take keeps its values, and each
 * older one is renamed to fit, call by call:
 *
 *   newest   POST /comments -> { id: 7, at: 10:05 }   GET /issues/2
 *   older    POST /comments -> { id: 8, at: 09:40 }   GET /issues/1   GET /comments/8
 *
 * The writes are the same call in the same state and differ only in minted values, so 8 becomes 7 and 09:40 becomes
 * 10:05 throughout the older take. Both writes are then one, and a session may go on to any of the three reads.
 * Had the answers differed in anything else, the takes would disagree, and no session would be served from both.
 */

/** The answers that some takes agree on, for one call in one state. */
export interface AgreedAnswers {
  /** Those of the first take that had them. */
  run: RecordedCall[];
  takes: IndexedTake[];
  /** The takes that disagree with every one of `takes`, as bits. It is worked out when first needed. */
  excludes?: { mask: bigint; joined: number };
}

/** Where two takes part. */
export interface Disagreement {
  /** The call of the take that was joined later. */
  call: RecordedCall;
  other: RecordedCall;
  differences: AnswerDifference[];
}

const NONE: readonly AgreedAnswers[] = [];
/** Each is a line of evidence for people, and a few say as much as a thousand. */
const MAX_DISAGREEMENTS_KEPT = 200;

/** All the takes of an index under one naming, and which of them disagree. */
export class World {
  readonly disagreements: Disagreement[] = [];
  /** The nouns of the API's own paths and tools. */
  readonly kinds = new Set<string>();
  hasConflicts = false;
  /** Ids differ from take to take before any write, so a recorded one says nothing about the live API today. */
  isRebuilt = false;
  private readonly agreed = new Map<string, AgreedAnswers[]>();
  private readonly writes = new Map<string, RecordedCall[]>();
  private readonly bits = new Map<IndexedTake, bigint>();
  private readonly conflicts = new Map<IndexedTake, bigint>();
  /** A single take needs no world, so the first one is entered only when a second comes. */
  private waiting: IndexedTake | undefined;

  answersTo(key: string, stateSum: number): readonly AgreedAnswers[] {
    return this.agreed.get(`${stateSum} ${key}`) ?? NONE;
  }

  /** One of each distinct write with this key. */
  writesOf(key: string): readonly RecordedCall[] {
    return this.writes.get(key) ?? [];
  }

  /** Gives the take under the world's names.  */
  *join(take: IndexedTake): Stepwise<IndexedTake> {
    if (this.bits.size === 0 && !this.waiting) {
      this.waiting = take;
      return take;
    }
    if (this.waiting) this.enter(this.waiting, new Map());
    this.waiting = undefined;
    this.noteKinds(take);
    const { played, verdicts, evidence, isRebuilt } = yield* fitToWorld(take, this);
    const joined = played === take.played ? take : take.withCalls(played);
    yield;
    for (const call of joined.calls) call.isEvidence ||= evidence.has(call.position);
    this.isRebuilt ||= isRebuilt;
    this.enter(joined, verdicts);
    return joined;
  }

  private noteKinds({ calls }: IndexedTake): void {
    for (const tool of new Set(calls.map(({ subject }) => subject.tool))) {
      const names = tool.includes(' /')
        ? tool
            .split('/')
            .slice(1)
            .filter((segment) => segment.endsWith('s'))
        : [tool];
      for (const name of names) this.kinds.add(nounIn(name));
    }
    this.kinds.delete('');
  }

  private enter(take: IndexedTake, verdicts: ReadonlyMap<number, RunVerdict>): void {
    if (this.bits.size === 0) this.noteKinds(take);
    this.bits.set(take, 1n << BigInt(this.bits.size));
    const runs = new Map<string, RecordedCall[]>();
    for (const call of take.calls.filter(isCompared)) {
      const { key } = call.subject;
      if (call.write && !this.writesOf(key).some(({ write }) => write?.id === call.write?.id))
        this.writes.set(key, [...this.writesOf(key), call]);
      const place = `${call.state.sum} ${key}`;
      if (!call.racing && !runs.get(place)?.push(call)) runs.set(place, [call]);
    }
    for (const [place, run] of runs)
      this.enterRun(place, run, verdicts.get((run[0] as RecordedCall).position));
  }

  private enterRun(place: string, run: RecordedCall[], verdict: RunVerdict | undefined): void {
    const call = run.at(-1) as RecordedCall;
    const known = this.agreed.get(place) ?? [];
    const agreeing = known.filter((answers) => verdict?.agreesWith.has(answers));
    for (const answers of known.filter((one) => !agreeing.includes(one))) {
      for (const other of answers.takes) this.setApart(call.take, other);
      for (const one of [...run, ...answers.run]) one.isEvidence = true;
      const differences = verdict?.differences.get(answers);
      if (differences && this.disagreements.length < MAX_DISAGREEMENTS_KEPT)
        this.disagreements.push({ call, other: answers.run.at(-1) as RecordedCall, differences });
    }
    const [agreed = { run, takes: [] }] = agreeing;
    if (agreeing.length === 0) this.agreed.set(place, [...known, agreed]);
    agreed.takes.push(call.take);
    for (const one of run) one.agreed = agreed;
    if (agreeing.length === 0 || !verdict?.progress) return;
    // The take that polled on to a later answer is the one to serve.
    for (const one of verdict.progress === 'behind' ? run : agreed.run) one.stopsEarly = true;
    if (verdict.progress === 'ahead') agreed.run = run;
  }

  private setApart(one: IndexedTake, other: IndexedTake): void {
    this.hasConflicts = true;
    this.conflicts.set(one, this.conflictsOf(one) | this.bitOf(other));
    this.conflicts.set(other, this.conflictsOf(other) | this.bitOf(one));
  }

  bitOf(take: IndexedTake): bigint {
    return this.bits.get(take) ?? 0n;
  }

  /** The takes that disagree with this one, as bits. */
  conflictsOf(take: IndexedTake): bigint {
    return this.conflicts.get(take) ?? 0n;
  }

  /** The takes that a session can no longer be served from, once it has had this answer. */
  excludedBy({ agreed, take }: RecordedCall): bigint {
    if (!agreed) return this.conflictsOf(take);
    if (agreed.excludes?.joined !== this.bits.size) {
      const mask = agreed.takes.reduce((all, witness) => all & this.conflictsOf(witness), -1n);
      agreed.excludes = { mask, joined: this.bits.size };
    }
    return agreed.excludes.mask;
  }

  /** Where a take parts from one of some others. */
  disagreementOf(take: IndexedTake, others: ReadonlySet<IndexedTake>): Disagreement | undefined {
    const has = ({ agreed, take: own }: RecordedCall, wanted: (one: IndexedTake) => boolean): boolean =>
      (agreed?.takes ?? [own]).some(wanted);
    const parts = (one: RecordedCall, other: RecordedCall): boolean =>
      has(one, (witness) => witness === take) && has(other, (witness) => others.has(witness));
    return this.disagreements.find(({ call, other }) => parts(call, other) || parts(other, call));
  }
}
