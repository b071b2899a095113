import { mean, sum } from '../../base/arithmetic.js';

export interface Count {
  pass: number;
  runs: number;
}

const Z_95 = 1.96;

export function rateOf({ pass, runs }: Count): number {
  return runs === 0 ? 0 : pass / runs;
}

/** Each case weighs the same, however many trials it has. */
export function meanRate(counts: readonly Count[]): number {
  const isEven = counts.every(({ runs }) => runs === counts[0]?.runs);
  if (!isEven) return mean(counts.map(rateOf));
  // The same figure, without the rounding errors of a sum of fractions.
  return rateOf({ pass: sum(counts.map(({ pass }) => pass)), runs: sum(counts.map(({ runs }) => runs)) });
}

/** Wilson's interval, so many standard errors wide on each side. */
export function wilsonBounds(rate: number, trials: number, errors: number): [number, number] {
  const pull = errors ** 2 / trials;
  const centre = (rate + pull / 2) / (1 + pull);
  const reach = (errors * Math.sqrt((rate * (1 - rate) + pull / 4) / trials)) / (1 + pull);
  return [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach];
}

/** Wilson's 95% interval for `meanRate`. Uneven counts are worth fewer trials than their sum. */
export function wilsonInterval(counts: readonly Count[]): [number, number] {
  const trials = counts.length ** 2 / sum(counts.map(({ runs }) => 1 / runs));
  return wilsonBounds(meanRate(counts), trials, Z_95);
}

/** The chance that k trials, drawn from these without replacement, all pass: C(pass, k) / C(runs, k). */
export function passHatK({ pass, runs }: Count, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, pass - drawn) / (runs - drawn);
  return chance;
}

/** The chance that at least one of k passes. */
export function passAtK({ pass, runs }: Count, k: number): number {
  return 1 - passHatK({ pass: runs - pass, runs }, k);
}
