import { shellWords } from '../../base/text/shell.js';
import type { Selection } from '../../project/config/selection.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { type Launch, launchSchema } from './run.js';

/** `toolreel run` with these flags, starting its trials in the same way. */
export function runCommandLine(launch: Launch, flags: readonly string[]): string {
  const same = Object.entries(launchSchema.parse(launch)).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? [`--${name}`] : [`--${name}`, String(value)];
  });
  return shellWords(['toolreel', 'run', ...flags, ...same]);
}

/** `toolreel explore` on the same project and cases, starting `from` a run's misses if one is given. */
export function exploreCommandLine(
  { config, manifest }: Launch,
  { cases, tags }: Pick<Selection, 'cases' | 'tags'>,
  from?: string,
): string {
  const flags = Object.entries({
    from: [from],
    config: [config],
    manifest: [manifest],
    case: cases,
    tag: tags,
  });
  const given = flags.flatMap(([name, values]) =>
    values.flatMap((value) => (value ? [`--${name}`, value] : [])),
  );
  return shellWords(['toolreel', 'explore', ...given]);
}

/** The command that records these cases; all of them when none is named. */
export function recordCasesCommand(launch: Launch, caseIds: readonly string[], ...flags: string[]): string {
  return runCommandLine(launch, ['--record', ...flags, ...caseIds.flatMap((id) => ['--case', id])]);
}

/** The command that records until `takes` in a row need nothing new. */
export function coverCommand(
  launch: Launch,
  caseIds: readonly string[],
  takes: number,
  subjects: readonly string[] = [],
): string {
  const picked = subjects.flatMap((name) => ['--subject', name]);
  return recordCasesCommand(launch, caseIds, '--reuse', '--until-covered', String(takes), ...picked);
}

/** The tools whose writes may reach the live API when these calls are recorded. */
export function writesRunAgain(
  entries: readonly Pick<TrajectoryEntry, 'tool' | 'effect' | 'outcome'>[],
): string[] {
  const writes = entries.filter(
    ({ effect, outcome }) => effect === 'write' && (outcome === 'unrecorded' || outcome === 'replayed'),
  );
  return [...new Set(writes.map(({ tool }) => tool))];
}
