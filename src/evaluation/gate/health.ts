import { plural } from '../../base/text/figures.js';
import type { Standing } from '../../project/config/case.js';
import type { Finding, RuleResult } from '../runs/gate-report.js';
import type { SuiteStanding } from '../runs/run.js';
import type { Summary } from '../runs/summary.js';
import { blocking, rule } from './rule.js';

export function isActive({ draft, retired }: Standing): boolean {
  return !draft && !retired;
}

/** Why a case's verdicts do not count on this day, if they do not. */
export function excuseOf(
  standing: Standing | undefined,
  today: string,
): 'draft' | 'known failure' | undefined {
  if (standing?.draft) return 'draft';
  return standing?.knownFailure && today <= standing.knownFailure.until ? 'known failure' : undefined;
}

function overdue(id: string, { reviewBy, knownFailure, owner }: Standing, today: string): Finding[] {
  const findings: Finding[] = [];
  if (reviewBy && today > reviewBy) {
    findings.push(blocking(id, `was due for review by ${reviewBy}${owner ? ` (owner: ${owner})` : ''}`));
  }
  if (knownFailure && today > knownFailure.until) {
    findings.push(
      blocking(id, `its knownFailure ran out on ${knownFailure.until} (owner: ${knownFailure.owner})`),
    );
  }
  return findings;
}

export function suiteHealth(
  suite: SuiteStanding,
  isGated: (id: string) => boolean,
  today: string,
): RuleResult[] {
  const active = Object.entries(suite.cases).filter(([, standing]) => isActive(standing));
  const late = active.filter(([id]) => isGated(id)).flatMap(([id, standing]) => overdue(id, standing, today));
  const rules = [rule('review', 'no case is past its reviewBy or knownFailure date', late)];
  if (suite.coverage.length === 0) return rules;
  const covered = new Set(active.flatMap(([, { covers }]) => covers));
  const gaps = suite.coverage.filter((topic) => !covered.has(topic));
  const findings = gaps.map((topic) => blocking(undefined, `no active case covers "${topic}"`));
  return [...rules, rule('coverage', 'each required topic has an active case', findings)];
}

/** Why the trials cannot stand for the suite. */
export function runFaults({ run }: Summary): string[] {
  if (!run) return [];
  const faults = run.edited.map((file) => `${file} was edited while the trials ran`);
  if (run.unfinished > 0) faults.push(`${plural(run.unfinished, 'planned trial')} never ran; resume the run`);
  if (run.shard && run.shard.count > 1) {
    faults.push(
      `this is only shard ${run.shard.index}/${run.shard.count}; join the shards with "toolreel merge"`,
    );
  }
  return faults;
}

/** As the dates in a case are written. */
export function utcDay(time: Date): string {
  return time.toISOString().slice(0, 10);
}
