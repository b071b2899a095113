import type { Standing } from '../../project/config/case.js';
import type { Finding, GateStatus, RuleResult } from '../runs/gate-report.js';
import type { CaseTotals } from '../runs/summary.js';

/** One case of one subject, as the rules see it. */
export interface GatedCase {
  id: string;
  now: CaseTotals;
  /** Absent also when the case was a draft then, as a draft's rate sets no bar. */
  before: CaseTotals | undefined;
  /** Whatever the baseline has of it. */
  inBaseline: CaseTotals | undefined;
  standing: Standing | undefined;
  /** Why its verdicts do not count: it is a draft or a known failure. */
  excuse: 'draft' | 'known failure' | undefined;
}

/** So that a change of exactly the threshold is not past it by a rounding error. */
export const THRESHOLD_SLACK = 1e-9;

export function worstOf(parts: readonly { status: RuleResult['status'] }[]): GateStatus {
  if (parts.some(({ status }) => status === 'block')) return 'block';
  return parts.some(({ status }) => status === 'confirm') ? 'confirm' : 'pass';
}

export function rule(name: string, title: string, findings: Finding[], detail?: string): RuleResult {
  return { name, title, status: worstOf(findings), detail, findings };
}

export function skipped(name: string, title: string, why: string): RuleResult {
  return { name, title, status: 'skipped', detail: why, findings: [] };
}

export function blocking(id: string | undefined, reason: string): Finding {
  return { status: 'block', case: id, reason };
}
