import type { ReplayIndex } from '../index.js';
import { ReplayState } from '../state.js';

type Served = Parameters<ReplayState['serve']>;

class RememberingState extends ReplayState {
  readonly served: Served[] = [];

  override serve(...call: Served): ReturnType<ReplayState['serve']> {
    const recorded = super.serve(...call);
    if (recorded) this.served.push(call);
    return recorded;
  }
}

/**
 * A session's state, kept through a rebuilding of the index. Fingerprints with different salts cannot be compared, so
 * that two takes hide the same value shows only when a session sends it. The index is then built again with one
 * placeholder for both, and each session goes through its calls so far once more.
 */
export class ReindexedState {
  private state: ReplayState;
  private builds: number;

  constructor(private readonly index: ReplayIndex) {
    this.builds = index.builds;
    this.state = index.identities.hasSeveralSalts ? new RememberingState(index) : new ReplayState(index);
  }

  get current(): ReplayState {
    const { index, state } = this;
    if (this.builds === index.builds) return state;
    this.builds = index.builds;
    this.state = new RememberingState(index);
    if (state instanceof RememberingState) for (const call of state.served) this.state.serve(...call);
    return this.state;
  }
}
