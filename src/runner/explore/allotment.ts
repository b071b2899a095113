import { sum } from '../../base/arithmetic.js';
import { type StateNode, stepsIn } from './state-tree.js';

/** A case's first visit checks the sandbox with one read for so many of its calls, and later ones with one. */
const CALLS_FOR_A_CHECK = 40;
/** The check of the `setup` after the last visit: a read, and the one that shows its id. */
const CALLS_FOR_LAST_CHECK = 2;

/**
 * Shares a case's `--max-calls` among its states. What it takes to reach them is set aside first. An answer that was
 * explored before counts as if it were sent again, so a second run comes to the same end without sending anything.
 */
export class GuessAllotment {
  readonly ways: StateNode[][] = [];
  /** How many recorded reads the first visit sends again. */
  readonly firstChecks: number;
  private left: number;
  private readonly waiting: Set<StateNode>;

  constructor(ways: readonly StateNode[][], maxCalls: number) {
    const counted = new Set<StateNode>();
    const all = new Set(ways.flat());
    const ofTakes = [...(ways[0]?.[0]?.reads.values() ?? [])];
    this.firstChecks = Math.max(1, Math.min(ofTakes.length, Math.ceil(maxCalls / CALLS_FOR_A_CHECK)));
    const upstreams = new Set(
      [...all].flatMap(({ reads }) => [...reads.values()].map(({ call }) => call.upstream)),
    );
    const checks = Math.max(1, upstreams.size);
    let reserved = (this.firstChecks - 1) * checks;
    for (const way of ways) {
      const wanted = way
        .flatMap((node) => (counted.has(node) ? [] : stepsIn(node)))
        .filter(({ isWanted }) => isWanted);
      // One check of each upstream, and each write.
      const cost = checks + way.length - 1 + wanted.filter(({ call }) => call.effect === 'read').length;
      // A way that only a take went is worth less than the guesses that it would crowd out.
      if (this.ways.length > 0 && wanted.length === 0 && reserved + cost > maxCalls / 2) continue;
      this.ways.push(way);
      reserved += cost;
      for (const node of way) counted.add(node);
    }
    this.left = maxCalls - reserved - (this.ways.some((way) => way.length > 1) ? CALLS_FOR_LAST_CHECK : 0);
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
