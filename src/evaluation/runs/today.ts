import { ToolreelError } from '../../base/errors.js';
import { truncatedList } from '../../base/text/figures.js';
import { hasCases, loadCases } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { changedNames } from '../gate/changes.js';
import { gradingOf, hashTasks } from './fingerprints.js';
import type { Grading } from './run.js';

const OR_FROZEN = 'or pass --frozen to use the cases as the run froze them';

/**
 * How the project grades a run's cases today; undefined outside a project. `tasks` are the run's hashes.
 * A case that has been deleted or retired since is left out.
 */
export function todaysGrading(project: Project, tasks: Record<string, string>): Grading | undefined {
  if (!hasCases(project)) return undefined;
  const all = loadCases(project);
  const cases = all.filter(({ id, retired }) => Object.hasOwn(tasks, id) && !retired);
  if (cases.length === 0) {
    throw new ToolreelError(
      'run_outdated',
      `the run was made on other cases than today's: ${truncatedList(Object.keys(tasks))}`,
      `Start a new run, ${OR_FROZEN}.`,
    );
  }
  const changed = changedNames(tasks, hashTasks(project.root, cases));
  if (changed.length > 0) {
    throw new ToolreelError(
      'run_outdated',
      `the run was made on other cases than today's: the input, overrides, recordings list, approvals, checks or workspace changed in ${truncatedList(changed)}`,
      `Start a new run, ${OR_FROZEN}.`,
    );
  }
  return gradingOf(project, all, cases);
}
