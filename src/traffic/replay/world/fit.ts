import type { Stepwise } from '../../../base/stepwise.js';
import type { Call } from '../../calls/call.js';
import { Renaming } from '../../values/renaming.js';
import { idPlaceOf, isSerial } from '../../values/serial-ids.js';
import { subjectOf } from '../../values/subject.js';
import { Ledger } from '../ledger.js';
import { echoPairs } from '../loosening/made-up.js';
import type { AdoptedValues, PlayedTake } from '../played-take.js';
import type { IndexedTake, RecordedCall } from '../recorded.js';
import type { CallIdentity, Write } from '../writes.js';
import { isAboutData } from '../writes.js';
import { isCreation, namesCreated } from './creation.js';
import type { AnswerDifference } from './differences.js';
import { answerDifferences, comparedFields } from './differences.js';
import { pairMinted } from './minted.js';
import { unclearTextsIn } from './unclear-texts.js';
import type { AgreedAnswers, World } from './world.js';

/** How a take's answers to one call in one state stand to those that the world has. */
export interface RunVerdict {
  agreesWith: Set<AgreedAnswers>;
  differences: Map<AgreedAnswers, AnswerDifference[]>;
  /** Whether it polled on past the last answer of the first run that it agrees with, or stopped before that. */
  progress?: 'ahead' | 'behind';
}

export interface TakeFit {
  played: PlayedTake;
  /** By the position of each run's first call. */
  verdicts: Map<number, RunVerdict>;
  /** The positions of the calls that showed which values pair up. */
  evidence: Set<number>;
  isRebuilt: boolean;
}

/** Past so many ways in which takes answer one call, a further take is taken to disagree with the rest unseen. */
const MAX_RIVALS = 8;
/** Of a long polling sequence, the last answers are compared, and the first. */
const MAX_POLLS = 6;
/** A pair that is found late may change the keys of earlier calls, which may then show more pairs. */
const MAX_PASSES = 4;

/** What one run has matched of another: by the index of each of its own answers, the index of theirs. */
interface Matches {
  found: (number | undefined)[];
  differences: AnswerDifference[];
}

export function isCompared({ subject, answered }: RecordedCall): boolean {
  return answered && isAboutData(subject);
}

function sampled(run: readonly RecordedCall[]): number[] {
  const last = [...run.keys()].slice(-MAX_POLLS).reverse();
  return last.includes(0) ? last : [...last, 0];
}

function verdictOf(matched: ReadonlyMap<AgreedAnswers, Matches>): RunVerdict {
  const verdict: RunVerdict = { agreesWith: new Set(), differences: new Map() };
  for (const [answers, { found, differences }] of matched) {
    const end = answers.run.length - 1;
    const last = found.at(-1);
    // Two sequences agree when one of them ends in an answer that the other has too.
    if (last === undefined && !found.includes(end)) verdict.differences.set(answers, differences);
    else if (verdict.agreesWith.add(answers).size === 1 && last !== end)
      verdict.progress = last === undefined ? 'ahead' : 'behind';
  }
  return verdict;
}

/** One walk through a take, beside the world. It adds to the renaming as it goes, since each pair changes later keys. */
class FittingPass {
  readonly adopted = new Map<number, AdoptedValues>();
  isRebuilt = false;
  /** A call found no partner, or a wrong one, before the last pair was known. */
  mayGainByRepeating = false;
  private hasLooseEnd = false;
  private readonly ledger = new Ledger();
  private readonly runs = new Map<string, { first: number; matched: Map<AgreedAnswers, Matches> }>();
  private readonly renamed: PlayedTake;

  constructor(
    private readonly take: IndexedTake,
    private readonly world: World,
    private readonly renaming: Renaming,
    private readonly evidence: Set<number>,
  ) {
    this.renamed = take.played.renamed(renaming, this.adopted);
  }

  *run(): Stepwise<Map<number, RunVerdict>> {
    let open: { end: number; write: Write }[] = [];
    for (const recorded of this.take.calls) {
      for (const { write, end } of open) if (end < recorded.position) this.ledger.add(write);
      open = open.filter(({ end }) => end > recorded.position);
      const known = this.renaming.size;
      const wasLoose = this.hasLooseEnd;
      const write = this.visit(recorded);
      this.mayGainByRepeating ||= wasLoose && this.renaming.size > known && !this.renaming.isEmpty;
      if (write) open.push({ end: recorded.end, write });
      yield;
    }
    return new Map([...this.runs.values()].map(({ first, matched }) => [first, verdictOf(matched)]));
  }

  /** Gives the call as a write, if it is one. */
  private visit(recorded: RecordedCall): Write | undefined {
    const { position } = recorded;
    const subject = this.renaming.isEmpty ? recorded.subject : this.renamedCallAt(position);
    if (!subject) return undefined;
    const partner = isCompared(recorded) ? this.findPartner(recorded, subject) : undefined;
    this.hasLooseEnd ||= !partner;
    if (!recorded.write) return undefined;
    if (!partner) this.keepIdsApart(recorded);
    if (partner?.write && partner.write.id !== recorded.write.id)
      this.adopted.set(position, { ...this.adopted.get(position), writeId: partner.write.id });
    return this.renaming.isEmpty && !this.adopted.has(position)
      ? recorded.write
      : this.renamed.writeAt(position);
  }

  /** A text that another take sent to the letter, in the same call, holds no id that differs between the two. */
  private renamedCallAt(position: number): Call | undefined {
    const { renaming } = this;
    const call = this.renamed.callAt(position);
    const texts = call ? unclearTextsIn(call.request) : [];
    if (texts.length === 0) return call;
    const before = renaming.size;
    for (const pair of texts) renaming.add(pair);
    const settled = this.renamed.callAt(position);
    if (settled && this.world.answersTo(settled.key, this.ledger.stateOf(settled).sum).length > 0)
      return settled;
    renaming.rollBack(before);
    return call;
  }

  private findPartner(recorded: RecordedCall, subject: CallIdentity): RecordedCall | undefined {
    const { sum } = this.ledger.stateOf(subject);
    const inState = recorded.racing ? undefined : this.partnerInState(recorded, subject.key, sum);
    if (inState || !recorded.write) return inState;
    // Writes that were sent together may stand in any of several states.
    const rivals = this.world.writesOf(subject.key).filter(({ racing }) => racing ?? recorded.racing);
    const taken = new Set([...this.adopted.values()].map(({ writeId }) => writeId));
    const free = rivals.filter(({ write }) => !taken.has(write?.id)).slice(0, MAX_RIVALS);
    return free.find((rival) => this.compare(recorded, rival, true).length === 0);
  }

  private partnerInState(recorded: RecordedCall, key: string, sum: number): RecordedCall | undefined {
    const rivals = this.world.answersTo(key, sum).slice(0, MAX_RIVALS);
    if (rivals.length === 0) return undefined;
    const run = this.runs.get(`${sum} ${key}`) ?? { first: recorded.position, matched: new Map() };
    this.runs.set(`${sum} ${key}`, run);
    let partner: RecordedCall | undefined;
    for (const answers of rivals) {
      const matches: Matches = run.matched.get(answers) ?? { found: [], differences: [] };
      run.matched.set(answers, matches);
      const found = sampled(answers.run).find((at) => {
        const differences = this.compare(recorded, answers.run[at] as RecordedCall, !partner);
        if (at === answers.run.length - 1 && differences.length > 0) matches.differences = differences;
        return differences.length === 0;
      });
      matches.found.push(found);
      partner ??= answers.run[found ?? -1];
    }
    return partner;
  }

  /** The pairs that make two answers agree are kept, if `mayPair`. Those of answers that differ are not. */
  private compare({ position }: RecordedCall, other: RecordedCall, mayPair: boolean): AnswerDifference[] {
    const { renaming } = this;
    const [mine, theirs] = [
      this.take.played.answeredAt(position),
      other.take.played.answeredAt(other.position),
    ];

    if (!mine || !theirs) return [{}];
    const before = renaming.size;
    const madeUp = other.take.played.madeUpAt(other.position, theirs.call);
    const echoes = mayPair ? echoPairs(mine, this.take.played.madeUpAt(position, mine.call), madeUp) : [];
    for (const pair of echoes) renaming.add(pair);
    const isRebuilt = mayPair && pairMinted({ mine, theirs }, renaming);
    const differences = answerDifferences({ mine, theirs }, renaming);
    if (differences.length > 0) renaming.rollBack(before);
    else if (echoes.length > 0) this.adopted.set(position, { madeUp });
    if (renaming.size > before) {
      this.evidence.add(position);
      other.isEvidence = true;
    }
    this.isRebuilt ||= isRebuilt && differences.length === 0;
    return differences;
  }

  /** What only this take created may have a number that the renaming has given to something else. It gets the next free one. */
  private keepIdsApart({ position }: RecordedCall): void {
    const mine = this.renaming.isEmpty ? undefined : this.take.played.answeredAt(position);
    if (!mine || !isCreation(mine.call, mine.response)) return;
    const { serials } = this.renaming;
    const [subject, fields] = [subjectOf(mine.call), comparedFields(mine.call.protocol, mine.response)];
    for (const field of fields.filter((one) => isSerial(one.value) && namesCreated(one, fields, subject))) {
      const place = idPlaceOf(field, subject);
      if (!place || serials.known(field.value, place) !== undefined || !serials.isTaken(field.value, place))
        continue;
      let free = Number(field.value);
      while (serials.isTaken(String(free), place, '')) free++;
      this.renaming.addSerial({ ...place, from: field.value, to: String(free), since: position });
    }
  }
}

/** Renames a take's minted and made-up values to the world's, and finds where it agrees with the other takes. */
export function* fitToWorld(take: IndexedTake, world: World): Stepwise<TakeFit> {
  const renaming = new Renaming(world.kinds);
  const evidence = new Set<number>();
  let isRebuilt = false;
  for (let passes = 1; ; passes++) {
    const pass = new FittingPass(take, world, renaming, evidence);
    const verdicts = yield* pass.run();
    isRebuilt ||= pass.isRebuilt;
    if (pass.mayGainByRepeating && passes < MAX_PASSES) continue;
    const isAsItWas = renaming.isEmpty && pass.adopted.size === 0;
    return {
      played: isAsItWas ? take.played : take.played.renamed(renaming, pass.adopted),
      verdicts,
      evidence,
      isRebuilt,
    };
  }
}
