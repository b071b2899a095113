import { atOnce, type Stepwise } from '../../base/stepwise.js';
import type { Call } from '../calls/call.js';
import type { Resolver } from '../calls/resolver.js';
import type { Take } from '../recordings/format.js';
import type { SecretNames } from '../secrets/names.js';
import { aliasedTake } from './hidden/aliased-take.js';
import { CallerComparison } from './hidden/caller-comparison.js';
import { Identities } from './hidden/identities.js';
import { Ages } from './loosening/ages.js';
import { DisprovedLines } from './loosening/disproof.js';
import { SimilarSearches } from './loosening/similar.js';
import { withMendedAnswers } from './mended-answers.js';
import { Neighbours } from './neighbours.js';
import { PlayedTake } from './played-take.js';
import { PollingSuspects } from './polling.js';
import { addToRuns, RacedAnswers } from './races.js';
import { IndexedTake, type RecordedCall } from './recorded.js';
import { RecordedWords } from './recorded-words.js';
import { StandIns } from './stand-ins.js';
import { World } from './world/world.js';

/** All that is recorded for one key. Every list runs from the oldest take to the newest. */
export interface RecordedAnswers {
  all: RecordedCall[];
  /** Calls that overlapped no write, by their state's sum. One run holds one take's answers in that state. */
  runs: Map<number, RecordedCall[][]>;
  raced: RacedAnswers | undefined;
}

/** Takes, ready for lookup. It is derived on loading, so a changed rule needs no new recording. */
export class ReplayIndex {
  readonly takes: IndexedTake[] = [];
  readonly answers = new Map<string, RecordedAnswers>();
  readonly identities: Identities;
  readonly standIns: StandIns;
  /** How often it has been built. A session's state belongs to one build. */
  builds = 1;
  readonly disproved = new DisprovedLines();
  readonly suspects = new PollingSuspects();
  private readonly words = new RecordedWords();
  private readonly ages = new Ages();
  world = new World();
  neighbours = new Neighbours();
  similar = new SimilarSearches();
  hasFixtures = false;
  /** Some request was turned down for how it was sent. */
  hasRejections = false;

  constructor(
    readonly resolvers: ReadonlyMap<string, Resolver>,
    readonly names: SecretNames,
    isForReuse = false,
  ) {
    const comparison = isForReuse ? undefined : new CallerComparison(resolvers);
    this.identities = new Identities(comparison, () => this.rebuild());
    this.standIns = new StandIns(names, this.identities);
  }

  /** False for a live model's inference, which is kept but never looked up. */
  replays({ upstream, kind }: Pick<Call, 'upstream' | 'kind'>): boolean {
    return kind !== 'model' || !this.resolvers.get(upstream)?.upstream.liveInReplay;
  }

  private indexed(file: Take, rank: number): IndexedTake {
    const refinedKey = (call: Call, sentAt: number): string =>
      (call.rules.aged.length > 0 ? this.ages.keyOfRecorded(call, sentAt, file) : call.key) +
      this.disproved.suffixFor(call);
    const played = new PlayedTake(withMendedAnswers(aliasedTake(file, this.identities)), {
      resolvers: this.resolvers,
      refinedKey,
      words: this.words,
    });
    return new IndexedTake(file, played, rank, (call) => this.standIns.note(call, file.imported === true));
  }

  /** The key under which the takes would have a call that is sent now. */
  keyOfSent(call: Call, now: number): string {
    return (
      (call.rules.aged.length > 0 ? this.ages.keyOfSent(call, now) : call.key) +
      this.disproved.suffixFor(call)
    );
  }

  /** One more take, fitted to those that the index has. `add` makes it servable. */
  prepare(file: Take): IndexedTake {
    this.identities.learn([file]);
    return atOnce(this.world.join(this.indexed(file, this.takes.length)));
  }

  /** Oldest first. The newest keeps its ids and times, so that its own path replays to the byte. */
  addAll(files: readonly Take[]): void {
    atOnce(this.addAllStepwise(files));
  }

  /** Nothing may be served from the index until this has ended. */
  *addAllStepwise(files: readonly Take[]): Stepwise {
    this.identities.learn(files);
    let takes: IndexedTake[] = [];
    for (const file of files) {
      takes.push(this.indexed(file, this.takes.length + takes.length));
      yield;
    }
    if (takes.filter((take) => !take.file.explored && this.disproved.learnFrom(take)).length > 0)
      takes = takes.map((take) => take.withCalls(take.played));
    const joined: IndexedTake[] = [];
    for (const take of takes.toReversed()) joined.push(yield* this.world.join(take));
    const { world } = this;
    const disagree = (one: IndexedTake, other: IndexedTake): boolean =>
      (world.conflictsOf(one) & world.bitOf(other)) !== 0n;
    const current = joined.filter((take) => !take.file.explored && !disagree(take, joined[0] as IndexedTake));
    // A visit that today's takes contradict shows a sandbox of another day. Serving it would shut those takes out.
    const isOutdated = (take: IndexedTake): boolean =>
      take.file.explored !== undefined && current.some((other) => disagree(take, other));
    for (const take of joined.reverse()) {
      if (isOutdated(take)) this.takes.push(take);
      else this.add(take);
    }
  }

  private rebuild(): void {
    const files = this.takes.splice(0).map(({ file }) => file);
    this.answers.clear();
    this.neighbours = new Neighbours();
    this.similar = new SimilarSearches();
    this.world = new World();
    this.builds++;
    this.addAll(files);
  }

  add(take: IndexedTake): void {
    this.takes.push(take);
    this.hasFixtures ||= take.file.fixture === true;
    for (const { isRejected } of take.unfolded.values()) this.hasRejections ||= isRejected === true;
    for (const call of take.calls) if (call.answered) this.addCall(call);
  }

  private addCall(call: RecordedCall): void {
    let answers = this.answers.get(call.subject.key);
    if (answers) answers.all.push(call);
    else {
      answers = { all: [call], runs: new Map(), raced: undefined };
      this.answers.set(call.subject.key, answers);
      this.neighbours.add(call);
      this.similar.add(call);
    }
    if (!call.racing) {
      addToRuns(answers.runs, call.state.sum, call);
      return;
    }
    answers.raced ??= new RacedAnswers();
    answers.raced.add(call, call.racing);
  }
}
