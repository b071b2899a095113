import { resolve } from 'node:path';
import { EXIT_FINDING, ToolreelError } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { truncatedList } from '../base/text/figures.js';
import type { Project } from '../project/config/project.js';
import { DEFAULT_BASELINE } from '../project/config/suite.js';
import { missedTrialsOf } from './gate/blind.js';
import { runFaults } from './gate/health.js';
import { missAdvice } from './gate/miss-advice.js';
import { coverCommand } from './runs/advice.js';
import { writeJsonFile } from './runs/run.js';
import { isFolder, readSummary, type Summary } from './runs/summary.js';

export function baselineFile({ root, config }: Project): string {
  return resolve(root, config.baseline ?? DEFAULT_BASELINE);
}

function refuse(reason: string, next: string): never {
  throw new ToolreelError('baseline_refused', `this run cannot be a baseline: ${reason}`, next, {
    exitCode: EXIT_FINDING,
  });
}

/** Writes a graded run's summary as the baseline. It refuses a run whose rates say nothing about the agent. */
export function writeBaseline(project: Project, runPath: string, file = baselineFile(project)): Summary {
  const summary = readSummary(runPath);
  const faults = runFaults(summary);
  if (faults.length > 0) refuse(faults.join('; '), 'Make the baseline from a whole, untouched run.');

  const cases = Object.entries(summary.cases);
  const { gate } = project.config;
  const missing = cases.filter(([, tally]) => missedTrialsOf(tally) > 0).map(([id]) => id);
  if (missing.length > 0 && gate.unrecorded !== 'baseline') {
    const command = coverCommand(summary.run?.launch ?? {}, missing, gate.confirmTrials);
    const advice = missAdvice(isFolder(runPath) ? displayPath(runPath) : undefined, gate);
    refuse(
      `trials of ${truncatedList(missing)} made unrecorded calls, so the gate would be red by chance`,
      [`Record more takes: ${command}`, ...advice].join('\n'),
    );
  }
  if (cases.every(([, { verdicts, runs }]) => (verdicts?.error ?? 0) === runs))
    refuse('the agent finished no trial', 'Mend the agent, and run "toolreel baseline" again.');
  const unjudged = cases.filter(([, tally]) => tally.verdicts?.incomplete).map(([id]) => id);
  if (unjudged.length > 0) {
    refuse(
      `the judge gave no valid result, or a model's reply could not be read, for trials of ${truncatedList(unjudged)}`,
      'The report names the cause. Mend it, and grade or run again.',
    );
  }
  writeJsonFile(file, summary);
  return summary;
}
