import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';
import { addSelectionFlags } from './gate-flags.js';
import { addRunFlags, type RunFlags, runOptionsOf } from './run-flags.js';

export function runCommand(): Command {
  const command = projectCommand('run', "Run the agent on each case, and print the run folder's path");
  return addRunFlags(addSelectionFlags(command)).action(async (flags: RunFlags & ProjectOptions) => {
    const { loadProject } = await import('../../project/config/project.js');
    const { displayPath } = await import('../../base/files/display-path.js');
    const { readyRun, runSuite } = await import('../../runner/run.js');
    const { dir, outcome } = await runSuite(await readyRun(await loadProject(flags), runOptionsOf(flags)));
    process.stdout.write(`${displayPath(dir)}\n`);
    process.exitCode = outcome.exitCode;
  });
}
