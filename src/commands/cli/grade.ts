import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { GradeOptions } from '../../evaluation/grader/grade.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { frozenOption } from './gate-flags.js';
import { addJudgeFlags } from './judge-flags.js';
import { maxUsdOption } from './run-flags.js';

export function gradeCommand(): Command {
  return addJudgeFlags(projectCommand('grade', "Grade a run's trials; no agent runs"))
    .argument('<run>', 'the run folder')
    .addOption(frozenOption())
    .addOption(maxUsdOption())
    .action(async (run: string, flags: GradeOptions & ProjectOptions) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { gradeRun } = await import('../../evaluation/grader/grade.js');
      const { runText } = await import('../../evaluation/report/reports.js');
      await gradeRun(await loadProject(flags), resolve(run), flags);
      process.stdout.write(await runText(resolve(run)));
    });
}
