import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ToolreelError } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { canonicalJson } from '../base/json/canonical.js';
import { RUN_FILE } from '../evaluation/runs/format.js';
import { runFolder } from '../evaluation/runs/latest.js';
import { type OpenRun, requireEmpty } from '../evaluation/runs/lifecycle.js';
import { type Run, readRun } from '../evaluation/runs/run.js';
import { pendingSlots } from '../evaluation/runs/trial.js';
import type { Case } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import type { RunOptions } from './options.js';

const DEFAULT_TRIALS = 5;

/** Recording costs credits, so only the flag asks for more than one take. */
export function trialsOf(
  { config }: Project,
  { trials, record, untilCovered }: RunOptions,
  one: Case,
): number {
  // Covering adds its trials as it goes.
  if (untilCovered) return 1;
  return trials ?? (record ? 1 : (one.trials ?? config.trials ?? DEFAULT_TRIALS));
}

export function checkRunOptions(options: RunOptions): void {
  const { record, reuse, fresh, untilCovered, maxTakes, attach, port, selection } = options;
  const refuse = (message: string, next: string): never => {
    throw new ToolreelError('usage', message, next);
  };
  if (!record && (reuse || fresh || untilCovered))
    refuse('--reuse, --fresh and --until-covered are for recording', 'Add --record.');
  if (maxTakes && !untilCovered)
    refuse('--max-takes limits --until-covered', 'For a number of takes, use --trials.');
  if (attach && port === 0)
    refuse('--attach needs a fixed port', 'Give --port the one that the service calls.');
  if ((options.resume ?? options.topUp) && Object.values(selection).flat().length > 0)
    refuse('a run keeps the cases and subjects that it began with', 'Leave out --case, --tag and --subject.');
}

function isSameRequest(run: Run, { selection, shard, trials, record, untilCovered }: RunOptions): boolean {
  const hasTrials = trials === undefined || run.plan.every((line) => line.trials === trials);
  return (
    hasTrials &&
    !untilCovered &&
    (run.mode === 'record') === Boolean(record) &&
    canonicalJson([run.selection, run.shard]) === canonicalJson([selection, shard])
  );
}

/** The same command again, with the same `--out`, goes on where it was interrupted. */
function interruptedAt(dir: string, options: RunOptions): OpenRun | undefined {
  const run = existsSync(join(dir, RUN_FILE)) ? readRun(dir) : undefined;
  const isUnfinished = run && (!run.finishedAt || pendingSlots(dir, run).length > 0);
  if (isUnfinished && isSameRequest(run, options)) return { dir, run };
  requireEmpty(dir);
  return undefined;
}

/** The run that these options go on with; undefined for a new one. */
export function earlierRun(project: Project, options: RunOptions): OpenRun | undefined {
  const named = options.resume ?? options.topUp;
  if (named === undefined) return options.out ? interruptedAt(resolve(options.out), options) : undefined;
  const dir = runFolder(project, named === true ? undefined : named);
  const run = readRun(dir);
  if ((run.mode === 'record') === Boolean(options.record)) return { dir, run };
  throw new ToolreelError(
    'usage',
    `${displayPath(dir)}: this run was made in ${run.mode} mode`,
    options.record ? 'Leave out --record.' : 'Add --record to let it call the live tools again.',
  );
}
