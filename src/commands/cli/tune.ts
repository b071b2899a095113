import type { Command } from 'commander';
import type { TuneOptions } from '../tune/tune.js';
import { projectCommand } from './flags.js';

export function tuneCommand(): Command {
  return projectCommand('tune', 'Propose the config that the takes and misses call for')
    .argument('[run]', 'a run folder or a session id (default: the latest replay)')
    .option('--apply', 'add it to the config file')
    .action(async (run: string | undefined, flags: TuneOptions) => {
      const { tune } = await import('../tune/tune.js');
      await tune(run, flags);
    });
}
