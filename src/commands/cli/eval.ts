import type { Command } from 'commander';
import type { GradeOptions } from '../../evaluation/grader/grade.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { addGateFlags, frozenOption, type GateFlags, gateOptionsOf } from './gate-flags.js';
import { addJudgeFlags } from './judge-flags.js';
import { addRunFlags, type RunFlags, runOptionsOf } from './run-flags.js';

type Flags = ProjectOptions & RunFlags & GradeOptions & GateFlags & { json?: boolean };

export function evalCommand(): Command {
  const command = projectCommand('eval', 'Run, grade, report and gate in one; exit 1 when the gate is red');
  return addJudgeFlags(addRunFlags(addGateFlags(command)))
    .addOption(frozenOption())
    .option('--json', "print the gate's report as JSON")
    .action(async (flags: Flags) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { evaluate } = await import('../eval.js');
      const options = {
        run: runOptionsOf(flags),
        grade: flags,
        gate: gateOptionsOf(flags),
        json: flags.json,
      };
      process.exitCode = await evaluate(await loadProject(flags), options);
    });
}
