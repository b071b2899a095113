import type { Command } from 'commander';
import type { PruneOptions } from '../upkeep/prune.js';
import { projectCommand } from './flags.js';

export function pruneCommand(): Command {
  return projectCommand('prune', 'List the recorded calls that runs never used')
    .argument('[runs...]', 'run folders (default: the latest run)')
    .option('--apply', 'remove them')
    .option('--explored', 'also the unused answers that explore recorded')
    .action(async (runs: string[], flags: PruneOptions) => {
      const { prune } = await import('../upkeep/prune.js');
      await prune(runs, flags);
    });
}
