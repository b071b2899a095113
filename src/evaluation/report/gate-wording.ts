import { figure, plural, truncatedList } from '../../base/text/figures.js';
import type { Finding, GateReport, GateStatus, RuleResult } from '../runs/gate-report.js';

// What every report says of the gate. The HTML report's script uses it too, so it imports nothing of Node's.

export const GATE_HEADLINES: Record<GateStatus, string> = {
  pass: 'Gate passed',
  confirm: 'Gate red until more trials decide',
  block: 'Gate blocked',
};

export function ruleTitle({ subject, title, detail }: RuleResult): string {
  return `${subject ? `${subject}: ` : ''}${title}${detail ? ` (${detail})` : ''}`;
}

/** Its reason, and for a rise in cost the calls that were added. */
export function findingReason({ reason, added }: Finding): string {
  if (!added) return reason;
  const calls = added.map(
    ({ tool = 'model turns', before, now }) => `${tool} from ${figure(before)} to ${figure(now)}`,
  );
  return `${reason}; ${calls.length > 0 ? `calls added per run: ${truncatedList(calls)}` : 'no call was added'}`;
}

export function findingText(finding: Finding): string {
  return finding.case === undefined ? findingReason(finding) : `${finding.case}: ${findingReason(finding)}`;
}

/** Empty when there is no baseline. */
export function changeLines({ baseline, changes }: GateReport): string[] {
  if (baseline === null) return [];
  if (changes === null) return ['unknown: the baseline or the summary has no hashes'];
  return changes.length > 0
    ? changes.map(({ kind, detail }) => `${kind}: ${detail}`)
    : ['nothing that a run keeps a hash of'];
}

export function topUpLine({ topUp }: GateReport): string | undefined {
  if (topUp.length === 0) return undefined;
  const targets = [...new Set(topUp.map(({ trials }) => trials))].sort((a, b) => a - b).join(' or ');
  return `Top up ${plural(topUp.length, 'case')} to ${targets} trials with "toolreel run --top-up RUN", then grade and gate again, for as long as the gate asks. "toolreel eval" does so by itself.`;
}
