import { resolve } from 'node:path';
import type { Command } from 'commander';
import { EXIT_FINDING } from '../../base/errors.js';
import { print, say } from '../../base/text/terminal.js';
import type { CompareOptions } from '../../evaluation/grader/judges/compare.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { frozenOption } from './gate-flags.js';
import { addJudgeChoiceFlags } from './judge-flags.js';

export function compareJudgesCommand(): Command {
  return addJudgeChoiceFlags(
    projectCommand('compare-judges', 'Put a second judge beside the configured one; no agent runs'),
  )
    .argument('<run>', 'a graded run folder')
    .option('--save-references', "keep the second judge's grades as model-made references")
    .addOption(frozenOption())
    .action(async (run: string, flags: CompareOptions & ProjectOptions) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { displayPath } = await import('../../base/files/display-path.js');
      const { compareJudges } = await import('../../evaluation/grader/judges/compare.js');
      const { comparisonLines } = await import('../../evaluation/report/judge-text.js');
      const { refreshReports } = await import('../report.js');
      const project = await loadProject(flags);
      const { comparison, file } = await compareJudges(project, resolve(run), flags);
      print(comparisonLines(comparison));
      say(`wrote ${displayPath(file)}`);
      await refreshReports(project, resolve(run));
      if (comparison.paired < comparison.trials.length) process.exitCode = EXIT_FINDING;
    });
}
