import jStat from 'jstat';
import { sum } from '../../base/arithmetic.js';

// Fisher's exact test, over one case or several.
//
// A case failed 0 of 20 trials in the baseline and 5 of 5 now. If nothing changed, its 5 failures could as well have
// been any 5 of the 25 trials, and only 1 such choice in 53,130 puts them all in the run: p = 0.00002. With several
// cases, each one's failures are dealt out among its own trials, and the run's shares are added up.

export interface Change<T> {
  before: T;
  now: T;
}

/** How many trials had some trouble, such as a failure or a miss. */
export interface Incidence {
  trials: number;
  runs: number;
}

/** `chances[i]` is the chance of the value `least + i`. */
interface Distribution {
  least: number;
  chances: number[];
}

/** Dropping smaller chances keeps the work small when there are thousands of trials. */
const NEGLIGIBLE = 1e-24;

function trimmed({ least, chances }: Distribution): Distribution {
  const first = chances.findIndex((chance) => chance > NEGLIGIBLE);
  const last = chances.findLastIndex((chance) => chance > NEGLIGIBLE);
  return { least: least + first, chances: chances.slice(first, last + 1) };
}

/** How many of a case's troubled trials would fall in the run, if nothing changed. */
function dealtToRun({ before, now }: Change<Incidence>): Distribution {
  const troubled = before.trials + now.trials;
  const least = Math.max(0, troubled - before.runs);
  const ways = jStat.combinationln(before.runs + now.runs, troubled);
  const chances: number[] = [];
  for (let dealt = least; dealt <= Math.min(troubled, now.runs); dealt++) {
    const inBaseline = jStat.combinationln(before.runs, troubled - dealt);
    chances.push(Math.exp(jStat.combinationln(now.runs, dealt) + inBaseline - ways));
  }
  return trimmed({ least, chances });
}

function plusWeighted(total: Distribution, part: Distribution, weight: number): Distribution {
  const chances = new Array<number>(total.chances.length + (part.chances.length - 1) * weight).fill(0);
  part.chances.forEach((chance, value) => {
    for (let at = 0, to = value * weight; at < total.chances.length; at++, to++)
      chances[to] = (chances[to] as number) + chance * (total.chances[at] as number);
  });
  return trimmed({ least: total.least + part.least * weight, chances });
}

/** A case with a tenth of another's trials weighs no more than this, which bounds the work. */
const HEAVIEST = 10;

/** The one-sided chance of this much trouble or more, if nothing changed. A topped-up case counts about as much as another. */
export function chanceOfMoreTrouble(cases: readonly Change<Incidence>[]): number {
  const most = cases.reduce((longest, { now }) => Math.max(longest, now.runs), 0);
  let total: Distribution = { least: 0, chances: [1] };
  let seen = 0;
  for (const one of cases) {
    const weight = Math.min(HEAVIEST, Math.round(most / one.now.runs));
    total = plusWeighted(total, dealtToRun(one), weight);
    seen += one.now.trials * weight;
  }
  return Math.min(1, sum(total.chances.slice(Math.max(0, seen - total.least))));
}
