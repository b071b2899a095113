import { canonicalJson } from '../../../base/json/canonical.js';
import type { Json, JsonObject } from '../../../base/json/value.js';

/** A value for one argument. */
export interface ArgChoice {
  value: Json;
  chance: number;
}

/** The likeliest few, each value once. */
export function likeliest(choices: readonly ArgChoice[], count: number): ArgChoice[] {
  const kept = new Map<string, ArgChoice>();
  for (const choice of choices.toSorted((a, b) => b.chance - a.chance)) {
    if (kept.size === count) break;
    const text = typeof choice.value === 'object' ? canonicalJson(choice.value) : String(choice.value);
    if (!kept.has(text)) kept.set(text, choice);
  }
  return [...kept.values()];
}

export function scaled(choices: readonly ArgChoice[], by: number): ArgChoice[] {
  return choices.map(({ value, chance }) => ({ value, chance: chance * by }));
}

/** A value that is also among the `others` has two ways to be sent. */
export function backedBy(choices: readonly ArgChoice[], others: readonly ArgChoice[]): ArgChoice[] {
  return choices.map(({ value, chance }) => {
    const other = others.find((choice) => choice.value === value)?.chance ?? 0;
    return { value, chance: chance + other - chance * other };
  });
}

const MAX_COMBINATIONS = 60;

/** Ways to give each argument one of its choices, which come likeliest first, down to the chance `least`. */
export function combinations(
  choices: readonly [arg: string, ArgChoice[]][],
  chance: number,
  least: number,
): [JsonObject, number][] {
  let partial: [JsonObject, number][] = [[{}, chance]];
  const bests = choices.map(([, own]) => own[0]?.chance ?? 0);
  for (const [at, [arg, own]] of choices.entries()) {
    const needed = least / bests.slice(at + 1).reduce((product, best) => product * best, 1);
    const longer = partial.flatMap(([args, soFar]) =>
      own
        .filter((choice) => soFar * choice.chance >= needed)
        .map(({ value, chance: next }): [JsonObject, number] => {
          // A trip from a place to the same place is rare.
          const isRepeat = typeof value === 'string' && Object.values(args).includes(value);
          return [{ ...args, [arg]: value }, soFar * next * (isRepeat ? 0.05 : 1)];
        }),
    );
    partial = longer
      .filter(([, soFar]) => soFar >= needed)
      .sort((a, b) => b[1] - a[1])
      .slice(0, MAX_COMBINATIONS);
  }
  return partial;
}
