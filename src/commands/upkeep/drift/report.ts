import { stringifyJson } from '../../../base/json/value.js';
import { plural, truncatedList } from '../../../base/text/figures.js';
import { print } from '../../../base/text/terminal.js';

export const DRIFT_FORMAT = 1;
const DETAILS_SHOWN = 10;

export type Kind = 'manifest' | 'api' | 'model' | 'behaviour';

/**
 * `drift` is a finding, and `values` only news. `skipped` was left out by rule; `failed` should have been checked
 * and could not be.
 */
export type Status = 'drift' | 'values' | 'same' | 'skipped' | 'failed';

export interface DriftCheck {
  kind: Kind;
  status: Status;
  /** What was looked at: a call, a manifest, a figure. */
  subject: string;
  details: string[];
  recording?: string;
  /** For a call that is not the same. */
  change?: 'status' | 'shape' | 'values';
}

const TITLES: Record<Kind, string> = {
  manifest: 'Manifest',
  api: 'API',
  model: 'Model',
  behaviour: 'Behaviour',
};
const LABELS: Record<Status, string> = {
  drift: 'DRIFT',
  failed: 'could not check',
  values: 'other values',
  skipped: 'not checked',
  same: 'same',
};

export const wasMade = ({ status }: DriftCheck): boolean => status !== 'skipped' && status !== 'failed';

/** Checks that say the same share their lines: one renamed field shows in every call of its tool. */
function describeAll(checks: readonly DriftCheck[], status: Status): string[] {
  const groups = new Map<string, DriftCheck[]>();
  for (const check of checks.filter((one) => one.status === status)) {
    const key = check.details.join('\n');
    if (groups.get(key)?.push(check) === undefined) groups.set(key, [check]);
  }
  return [...groups.values()].flatMap((group) => {
    const { details, change } = group[0] as DriftCheck;
    const label = status === 'drift' && change ? `${LABELS.drift} (${change})` : LABELS[status];
    const subjects = truncatedList([...new Set(group.map(({ subject }) => subject))], 3, '; ');
    const recordings = [...new Set(group.flatMap(({ recording }) => recording ?? []))];
    const place = recordings.length > 0 ? `  [${truncatedList(recordings, 3)}]` : '';
    const shown = details.length > 0 ? truncatedList(details, DETAILS_SHOWN, '\n').split('\n') : [];
    return [`  ${label}: ${subjects}${place}`, ...shown.map((line) => `    ${line}`)];
  });
}

function conclusion(checks: readonly DriftCheck[]): string {
  const found = checks.filter(({ status }) => status === 'drift').length;
  const made = checks.filter(wasMade).length;
  const left = made < checks.length ? `; ${checks.length - made} not made` : '';
  if (made === 0) return 'Nothing could be checked.';
  return `${found > 0 ? `Drift in ${found} of` : 'No drift in'} ${plural(made, 'check')}${left}.`;
}

export function showChecks(checks: readonly DriftCheck[], asJson: boolean): void {
  if (asJson) return void process.stdout.write(`${stringifyJson({ format: DRIFT_FORMAT, checks }, 2)}\n`);
  const sections = Object.entries(TITLES).flatMap(([kind, title]) => {
    const own = checks.filter((check) => check.kind === kind);
    const lines = (Object.keys(LABELS) as Status[]).flatMap((status) => describeAll(own, status));
    return lines.length > 0 ? [title, ...lines] : [];
  });
  print([...sections, conclusion(checks)]);
}

/** How a pin compares with today's tools. */
export type PinFinding = Pick<DriftCheck, 'status' | 'subject' | 'details'>;

export function pinFinding(subject: string, details: string[]): PinFinding {
  return { subject, details, status: details.length > 0 ? 'drift' : 'same' };
}
