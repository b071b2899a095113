import type { Call } from '../calls/call.js';
import type { Resolver } from '../calls/resolver.js';
import type { Take } from '../recordings/format.js';
import type { SecretNames } from '../secrets/names.js';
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
  readonly standIns: StandIns;
  readonly neighbours = new Neighbours();
  hasFixtures = false;
  /** Some request was turned down for how it was sent. */
  hasRejections = false;

  constructor(
    private readonly resolvers: ReadonlyMap<string, Resolver>,
    names: SecretNames,
  ) {
    this.standIns = new StandIns(names);
  }

  /** False for a live model's inference, which is kept but never looked up. */
  replays({ upstream, kind }: Pick<Call, 'upstream' | 'kind'>): boolean {
    return kind !== 'model' || !this.resolvers.get(upstream)?.upstream.liveInReplay;
  }

  prepare(file: Take): IndexedTake {
    return new IndexedTake(file, this.takes.length, this.resolvers, (call) =>
      this.standIns.note(call, file.imported === true),
    );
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
