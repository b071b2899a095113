import type { Call } from '../../traffic/calls/call.js';

/*
 * Takes, an answer key and failed trials often begin with the same writes. Their states make a tree:
 *
 *   first state ── cancel A ── cancel B      the key
 *              └── cancel B                  a take
 *
 * A write cannot be undone, so each way from the first state to an end is one visit, after a `setup` of its own.
 */

export interface TreeStep {
  call: Call;
  /** It is to be sent, unless the recording has it. Other steps are in a take, and only lead to a state. */
  isWanted: boolean;
}

export interface StateNode {
  /** The write that leads here. The first state has none. */
  write: TreeStep | undefined;
  reads: Map<string, TreeStep>;
  next: Map<string, StateNode>;
  /** Its share of the guesses. */
  weight: number;
}

export const stateNode = (write?: TreeStep): StateNode => ({
  write,
  reads: new Map(),
  next: new Map(),
  weight: 0,
});

/** Adds calls in their order. `weightAt` is asked with the number of steps that are done. */
export function addSequence(
  first: StateNode,
  steps: readonly TreeStep[],
  weightAt: (done: number) => number,
): void {
  let node = first;
  for (const [at, step] of steps.entries()) {
    const { key, effect } = step.call;
    if (effect === 'write') {
      node.weight = Math.max(node.weight, weightAt(at));
      const next = node.next.get(key) ?? stateNode(step);
      node.next.set(key, next);
      node = next;
    } else if (!node.reads.has(key)) node.reads.set(key, step);
  }
  node.weight = Math.max(node.weight, weightAt(steps.length));
}

/** Every way from the first state to an end, in the order in which they were added. */
export function waysThrough(first: StateNode): StateNode[][] {
  const ways: StateNode[][] = [];
  const way: StateNode[] = [];
  const open = [{ node: first, depth: 0 }];
  for (let step = open.pop(); step; step = open.pop()) {
    const { node, depth } = step;
    way.length = depth;
    way.push(node);
    if (node.next.size === 0) ways.push([...way]);
    for (const next of [...node.next.values()].reverse()) open.push({ node: next, depth: depth + 1 });
  }
  return ways;
}

export function stepsIn({ write, reads }: StateNode): TreeStep[] {
  return [...(write ? [write] : []), ...reads.values()];
}
