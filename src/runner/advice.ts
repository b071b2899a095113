import { shellWords } from '../report/session.js';

/** The command that records these cases; all of them when none is named. */
export function recordCommand(caseIds: readonly string[], ...flags: string[]): string {
  return shellWords(['toolreel', 'run', '--record', ...flags, ...caseIds.flatMap((id) => ['--case', id])]);
}
