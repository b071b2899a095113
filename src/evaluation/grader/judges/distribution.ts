import * as z from 'zod';
import { mean, sum } from '../../../base/arithmetic.js';

/** Jev rounds each figure to two decimals, so each may be off by this much. */
export const PROBABILITY_SLACK = 0.005;
/** Sums of doubles are off by less than this. */
export const EPSILON = 1e-9;

export const probability = z.number().min(0).max(1);

/** An object with exactly these keys. */
export function keyedBy<T>(entries: [string, z.ZodType<T>][]): z.ZodType<Record<string, T>> {
  return z.strictObject(Object.fromEntries(entries));
}

/** A probability for each label and no other, summing to 1. */
export function distributionOver(labels: string[]): z.ZodType<Record<string, number>> {
  return keyedBy(labels.map((label) => [label, probability])).refine(
    (shares) => Math.abs(sum(Object.values(shares)) - 1) <= PROBABILITY_SLACK * labels.length + EPSILON,
    'the probabilities do not sum to 1',
  );
}

export function meanOrNull(values: number[]): number | null {
  return values.length > 0 ? mean(values) : null;
}
