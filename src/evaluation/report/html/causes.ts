import type { TrialResult } from '../../runs/results.js';
import type { FailureCause } from './page.js';

const CAUSES_KEPT = 4;
const REASON_LENGTH = 240;

/** A miss or a crash explains the other failures, and a forbidden call matters more than they do. */
const FIRST_KINDS = ['recorded', 'error', 'policy', 'never'];

function rankOf({ kind }: FailureCause): number {
  const rank = FIRST_KINDS.indexOf(kind);
  return rank === -1 ? FIRST_KINDS.length : rank;
}

/** Why one trial did not pass, the weightiest reason first. */
export function causesOf({ checks, error, trial }: TrialResult): FailureCause[] {
  const failed = checks.filter(({ passed }) => !passed);
  const all = [...(error === null ? [] : [{ name: 'error', reason: error, seq: undefined }]), ...failed];
  return all
    .map(({ name, reason = '', seq }) => ({
      kind: name,
      reason: reason.length > REASON_LENGTH ? `${reason.slice(0, REASON_LENGTH)}…` : reason,
      trial,
      seq: seq?.[0],
      trials: 1,
    }))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/** Counts a trial's causes into those of its case. Only a few are kept, and a new kind displaces a repeated one. */
export function mergeCauses(kept: FailureCause[], causes: readonly FailureCause[]): void {
  const counted = new Set<FailureCause>();
  for (const cause of causes) {
    const same = kept.find(({ kind, reason }) => kind === cause.kind && reason === cause.reason);
    if (same && !counted.has(same)) same.trials++;
    counted.add(same ?? cause);
    if (same) continue;
    kept.push(cause);
    kept.sort((a, b) => rankOf(a) - rankOf(b));
    if (kept.length <= CAUSES_KEPT) continue;
    const repeat = kept.findLastIndex(({ kind }, at) => kept.findIndex((one) => one.kind === kind) < at);
    kept.splice(repeat, 1);
  }
}
