import type { Command } from 'commander';
import { print } from '../../base/text/terminal.js';
import type { ProjectOptions } from '../../project/config/project.js';
import type { CalibrateOptions } from '../calibrate/calibrate.js';
import { projectCommand, setting, wholeNumber } from './flags.js';
import { frozenOption } from './gate-flags.js';

export function calibrateCommand(): Command {
  return projectCommand('calibrate', 'Grade real outputs yourself, to see how lenient the judge is')
    .argument('[run]', 'a graded run folder (default: the latest)')
    .option('--count <n>', 'how many outputs to grade', wholeNumber(1), 10)
    .addOption(setting('--grader <name>', 'your name, kept with your grades'))
    .option('--report', 'ask nothing; only show the figures')
    .addOption(frozenOption())
    .action(async (run: string | undefined, flags: CalibrateOptions & ProjectOptions) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { calibrate } = await import('../calibrate/calibrate.js');
      const { runFolder } = await import('../../evaluation/runs/latest.js');
      const project = await loadProject(flags);
      const lines = await calibrate(project, runFolder(project, run), flags);
      print(lines);
    });
}
