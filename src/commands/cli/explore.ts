import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import type { ExploreOptions } from '../../runner/explore/explore.js';
import { collect, projectCommand, setting, wholeNumber } from './flags.js';
import { type SelectionFlags, selectionOf } from './gate-flags.js';

type Flags = Omit<ExploreOptions, 'selection' | 'mayGoAhead'> &
  SelectionFlags &
  ProjectOptions & { yes?: boolean };

export function exploreCommand(): Command {
  return projectCommand('explore', 'Record the calls that an agent may make next, with no agent and no model')
    .option('--from [run]', "send this run's missed calls, and explore from there (default: the latest)")
    .option('--case <id>', 'only this case (repeatable)', collect)
    .option('--tag <tag>', 'only the cases with this tag (repeatable)', collect)
    .addOption(
      setting('--max-calls <n>', 'the most live calls for each case').argParser(wholeNumber(0)).default(100),
    )
    .addOption(
      setting('--max-credits <n>', 'the most to spend on all cases').argParser(wholeNumber(0)).default(100),
    )
    .addOption(setting('--manifest <file>', 'the tool definitions, if the config does not name them'))
    .option('--dry-run', 'list the writes and the tools that it would reach, and send nothing')
    .option('-y, --yes', 'send them without asking')
    .action(async (flags: Flags) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { explore } = await import('../../runner/explore/explore.js');
      const { confirm } = await import('../upkeep/confirm.js');
      const { readRun } = await import('../../evaluation/runs/run.js');
      // A run knows the config that it was made with, so the command that it prints needs no more flags.
      const config =
        flags.config ?? (typeof flags.from === 'string' ? readRun(flags.from).launch?.config : undefined);
      const mayGoAhead = async (): Promise<boolean> => flags.yes ?? confirm('Send these calls?');
      process.exitCode = await explore(await loadProject({ ...flags, config }), {
        ...flags,
        selection: selectionOf(flags),
        mayGoAhead,
      });
    });
}
