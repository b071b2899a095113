import { resolve } from 'node:path';
import type { Command } from 'commander';
import { EXIT_FINDING } from '../../base/errors.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { addGateFlags, frozenOption, type GateFlags, gateOptionsOf } from './gate-flags.js';

export function gateCommand(): Command {
  return addGateFlags(projectCommand('gate', 'Pass or block a graded run; exit 1 when it is red'))
    .argument('<run>', 'a graded run folder, or a summary file')
    .addOption(frozenOption())
    .option('--json', 'print the report as JSON')
    .action(async (run: string, flags: GateFlags & ProjectOptions & { json?: boolean }) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { gateRun } = await import('../../evaluation/gating.js');
      const { gateText } = await import('../../evaluation/report/terminal.js');
      const { refreshReports } = await import('../report.js');
      const project = await loadProject(flags);
      const report = gateRun(project, resolve(run), gateOptionsOf(flags));
      await refreshReports(project, resolve(run));
      process.stdout.write(flags.json ? `${JSON.stringify(report, null, 2)}\n` : gateText(report));
      if (report.verdict !== 'pass') process.exitCode = EXIT_FINDING;
    });
}
