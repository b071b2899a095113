import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import type { ViewOptions } from '../view/viewer.js';
import { projectCommand, wholeNumber } from './flags.js';

export function viewCommand(): Command {
  return projectCommand('view', 'Browse runs, recordings and recent sessions, on loopback')
    .argument('[target]', 'a run, recording or session to open (default: the list of them all)')
    .option('--port <n>', 'the port; 0 takes a free one', wholeNumber(0, 65535), 0)
    .option('--no-open', 'only print the address')
    .action(async (target: string | undefined, flags: ViewOptions & ProjectOptions) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { view } = await import('../view/viewer.js');
      await view(await loadProject(flags), target, flags);
    });
}
