import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ProjectOptions } from '../config/project.js';
import { EXIT_FINDING } from '../errors.js';
import type { CompareOptions } from '../grader/judges/compare.js';
import { print, say } from '../report/terminal-text.js';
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
      const { loadProject } = await import('../config/project.js');
      const { displayPath } = await import('../files/text.js');
      const { compareJudges } = await import('../grader/judges/compare.js');
      const { comparisonLines } = await import('../report/judge-text.js');
      const { comparison, file } = await compareJudges(await loadProject(flags), resolve(run), flags);
      print(comparisonLines(comparison));
      say(`wrote ${displayPath(file)}`);
      if (comparison.paired < comparison.trials.length) process.exitCode = EXIT_FINDING;
    });
}
