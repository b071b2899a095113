import { diffArrays } from 'diff';
import type { CallView } from '../page.js';

/** Paths further apart than this have nothing to align. */
const MOST_EDITS = 1000;

export interface PathStep {
  passing?: CallView;
  failing?: CallView;
}

/** Equal calls stand side by side; between them, so do calls of one tool with other args. */
export function alignPaths(passing: CallView[], failing: CallView[], by: 'key' | 'tool' = 'key'): PathStep[] {
  const [left, right] = [passing, failing].map((calls) => calls.map((call) => call[by]));
  const changes = diffArrays(left ?? [], right ?? [], { maxEditLength: MOST_EDITS }) ?? [];
  const steps: PathStep[] = [];
  const at = { passing: 0, failing: 0 };
  const done = { ...at };
  const closeGap = (): void => {
    const [lacked, added] = [
      passing.slice(done.passing, at.passing),
      failing.slice(done.failing, at.failing),
    ];
    const apart = [...lacked.map((call) => ({ passing: call })), ...added.map((call) => ({ failing: call }))];
    for (const step of by === 'key' ? alignPaths(lacked, added, 'tool') : apart) steps.push(step);
  };
  for (const { added, removed, count } of changes) {
    if (added || removed) {
      at[added ? 'failing' : 'passing'] += count;
      continue;
    }
    closeGap();
    for (let left = count; left > 0; left--)
      steps.push({ passing: passing[at.passing++], failing: failing[at.failing++] });
    Object.assign(done, at);
  }
  Object.assign(at, { passing: passing.length, failing: failing.length });
  closeGap();
  return steps;
}

const SHORT_PATH = 12;
const EQUAL_STEPS_AROUND = 3;

export const isEqualStep = ({ passing, failing }: PathStep): boolean => passing?.key === failing?.key;

/** A long stretch of equal steps becomes their number, so that the first difference is always in sight. */
export function withoutLongStretches(steps: PathStep[]): (PathStep | number)[] {
  const kept: (PathStep | number)[] = [];
  for (const [at, step] of steps.entries()) {
    const around = steps.slice(Math.max(0, at - EQUAL_STEPS_AROUND), at + EQUAL_STEPS_AROUND + 1);
    const last = kept.at(-1);
    if (steps.length <= SHORT_PATH || !around.every(isEqualStep)) kept.push(step);
    else if (typeof last === 'number') kept[kept.length - 1] = last + 1;
    else kept.push(1);
  }
  return kept;
}
