/** For each call, the expected calls that it could stand for, in rising order. */
export type Fits = readonly (readonly number[])[];

/** From an expected call to the call that stands for it. */
export type Pairs = Map<number, number>;

/**
 * A maximum matching (Kuhn's algorithm). A call that is once paired stays paired, so those
 * that `isOwed` an expected call go first, and as few of them as possible are left over.
 */
export function bestPairing(fits: Fits, isOwed: (call: number) => boolean): Pairs {
  const pairs: Pairs = new Map();
  const tried = new Set<number>();
  function place(call: number): boolean {
    const options = fits[call] ?? [];
    const taken = options.find((expected) => !pairs.has(expected)) ?? options.find(canFree);
    if (taken !== undefined) pairs.set(taken, call);
    return taken !== undefined;
  }
  function canFree(expected: number): boolean {
    if (tried.has(expected)) return false;
    tried.add(expected);
    return place(pairs.get(expected) as number);
  }
  const calls = [...fits.keys()];
  for (const call of [...calls.filter(isOwed), ...calls.filter((one) => !isOwed(one))]) {
    // A search that failed changed nothing, so its dead ends are dead for the next call too.
    if (place(call)) tried.clear();
  }
  return pairs;
}

interface Chain {
  call: number;
  owed: number;
  earlier: Chain | undefined;
}

/** Pairs as many of the expected calls as can be had in order from the first, using the most owed calls. */
export function orderedPairing(fits: Fits, isOwed: (call: number) => boolean): Pairs {
  // The best way so far to pair the expected calls up to each index.
  const best: Chain[] = [];
  for (const [call, options] of fits.entries()) {
    for (const expected of options.toReversed()) {
      if (expected > best.length) continue;
      const earlier = best[expected - 1];
      const owed = (earlier?.owed ?? 0) + Number(isOwed(call));
      if (owed > (best[expected]?.owed ?? -1)) best[expected] = { call, owed, earlier };
    }
  }
  const pairs: Pairs = new Map();
  let expected = best.length;
  for (let link = best.at(-1); link; link = link.earlier) pairs.set(--expected, link.call);
  return pairs;
}
