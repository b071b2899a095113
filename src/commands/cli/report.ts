import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { addGateFlags, frozenOption, type GateFlags, gateOptionsOf } from './gate-flags.js';

export function reportCommand(): Command {
  return addGateFlags(projectCommand('report', "Write a graded run's reports into its folder"))
    .argument('<run>', 'the run folder')
    .addOption(frozenOption())
    .action(async (run: string, flags: GateFlags & ProjectOptions) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { report } = await import('../report.js');
      await report(await loadProject(flags), resolve(run), gateOptionsOf(flags));
    });
}
