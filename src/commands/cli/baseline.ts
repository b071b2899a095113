import { type Command, Option } from 'commander';
import { ToolreelError } from '../../base/errors.js';
import type { GradeOptions } from '../../evaluation/grader/grade.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand, setting } from './flags.js';
import { addSelectionFlags } from './gate-flags.js';
import { addJudgeFlags } from './judge-flags.js';
import { addTrialFlags, type RunFlags, runOptionsOf } from './run-flags.js';

type Flags = ProjectOptions & RunFlags & GradeOptions & { baseline?: string; dryRun?: boolean };

const FOR_NEW_TRIALS = ['case', 'tag', 'subject', 'out', 'resume', 'dryRun'] as const;

export function baselineCommand(): Command {
  const command = projectCommand(
    'baseline',
    'Run 20 trials of each case, and keep them for the gate to compare with',
  );
  return addJudgeFlags(addTrialFlags(addSelectionFlags(command), '20'))
    .argument('[run]', 'take this run, in place of new trials')
    .addOption(setting('--baseline <file>', 'the file to write (default: evals/baseline.json)'))
    .addOption(new Option('--dry-run', 'state the cost, and run nothing').conflicts('resume'))
    .action(async (from: string | undefined, flags: Flags) => {
      if (from && FOR_NEW_TRIALS.some((name) => flags[name] !== undefined)) {
        throw new ToolreelError(
          'usage',
          'a given run is taken whole, so --case, --tag, --subject, --out, --resume and --dry-run do not apply',
          'To name the file that is written, use --baseline FILE.',
        );
      }
      const { loadProject } = await import('../../project/config/project.js');
      const { makeBaseline } = await import('../baseline.js');
      const options = {
        run: runOptionsOf(flags),
        grade: flags,
        from,
        file: flags.baseline,
        dryRun: flags.dryRun,
      };
      process.exitCode = await makeBaseline(await loadProject(flags), options);
    });
}
