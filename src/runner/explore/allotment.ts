import { sum } from '../../base/arithmetic.js';
import { type StateNode, stepsIn } from './state-tree.js';

/**
 * Shares a case's `--max-calls` among its states. What it takes to reach them is set aside first. An answer that was
 * explored before counts as if it were sent again, so a second run comes to the same end without sending anything.
 */
export class GuessAllotment {
  readonly ways: StateNode[][] = [];
  private left: number;
  private readonly waiting: Set<StateNode>;

  constructor(ways: readonly StateNode[][], maxCalls: number) {
    const counted = new Set<StateNode>();
    let reserved = 0;
    for (const way of ways) {
      const wanted = way
        .flatMap((node) => (counted.has(node) ? [] : stepsIn(node)))
        .filter(({ isWanted }) => isWanted);
      // One check of the sandbox, and each write.
      const cost = way.length + wanted.filter(({ call }) => call.effect === 'read').length;
      // A way that only a take went is worth less than the guesses that it would crowd out.
      if (this.ways.length > 0 && wanted.length === 0 && reserved + cost > maxCalls / 2) continue;
      this.ways.push(way);
      reserved += cost;
      for (const node of way) counted.add(node);
    }
    this.left = maxCalls - reserved;
    this.waiting = counted;
  }

  /** How many guesses this state gets. What earlier states left over is shared out again. */
  open(node: StateNode): number {
    const all = sum([...this.waiting].map(({ weight }) => weight));
    this.waiting.delete(node);
    return node.weight > 0 ? Math.max(0, Math.ceil((this.left * node.weight) / all)) : 0;
  }

  spend(calls: number): void {
    this.left -= calls;
  }
}
