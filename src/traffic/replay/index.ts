import type { Call } from '../calls/call.js';
import type { Resolver } from '../calls/resolver.js';
import type { Take } from '../recordings/format.js';
import type { SecretNames } from '../secrets/names.js';
import { aliasedTake } from './hidden/aliased-take.js';
import { CallerComparison } from './hidden/caller-comparison.js';
import { Identities } from './hidden/identities.js';
import { withMendedAnswers } from './mended-answers.js';
import { Neighbours } from './neighbours.js';
import { IndexedTake, type RecordedCall } from './recorded.js';
import { StandIns } from './stand-ins.js';

/** All that is recorded for one key. Every list runs from the oldest take to the newest. */
export interface RecordedAnswers {
  all: RecordedCall[];
  /** Calls that overlapped no write, by their state's sum. One run holds one take's answers in that state. */
  runs: Map<number, RecordedCall[][]>;
  /** The others, under every number of writes that they may stand after. */
  raced: Map<number, RecordedCall[][]> | undefined;
}

function addToRuns(runs: Map<number, RecordedCall[][]>, state: number, call: RecordedCall): void {
  const inState = runs.get(state);
  const last = inState?.at(-1);
  if (last?.[0]?.take === call.take) last.push(call);
  else if (inState) inState.push([call]);
  else runs.set(state, [[call]]);
}

/** Takes, ready for lookup. It is derived on loading, so a changed rule needs no new recording. */
export class ReplayIndex {
  readonly takes: IndexedTake[] = [];
  readonly answers = new Map<string, RecordedAnswers>();
  readonly identities: Identities;
  readonly standIns: StandIns;
  /** How often it has been built. A session's state belongs to one build. */
  builds = 1;
  neighbours = new Neighbours();
  hasFixtures = false;
  /** Some request was turned down for how it was sent. */
  hasRejections = false;

  constructor(
    private readonly resolvers: ReadonlyMap<string, Resolver>,
    names: SecretNames,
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

  prepare(file: Take): IndexedTake {
    this.identities.learn([file]);
    const played = withMendedAnswers(aliasedTake(file, this.identities));
    return new IndexedTake(file, played, this.takes.length, this.resolvers, (call) =>
      this.standIns.note(call, file.imported === true),
    );
  }

  /** Oldest first. */
  addAll(files: readonly Take[]): void {
    this.identities.learn(files);
    for (const file of files) this.add(this.prepare(file));
  }

  private rebuild(): void {
    const files = this.takes.splice(0).map(({ file }) => file);
    this.answers.clear();
    this.neighbours = new Neighbours();
    this.builds++;
    this.addAll(files);
  }

  /** Takes are prepared and added one by one, oldest first. */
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
    }
    if (!call.racing) {
      addToRuns(answers.runs, call.state.sum, call);
      return;
    }
    answers.raced ??= new Map();
    for (let extra = 0; extra <= call.racing.length; extra++)
      addToRuns(answers.raced, call.state.count + extra, call);
  }
}
