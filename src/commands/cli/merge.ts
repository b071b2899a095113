import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';

export function mergeCommand(): Command {
  return projectCommand('merge', 'Join the shards of a run into one run folder, and print its path')
    .argument('<shards...>', 'the folder of every shard')
    .option('--out <dir>', 'the new run folder (default: runs/<id>)')
    .action(async (shards: string[], flags: ProjectOptions & { out?: string }) => {
      const { loadProject } = await import('../../project/config/project.js');
      const { displayPath } = await import('../../base/files/display-path.js');
      const { mergeShards } = await import('../merge.js');
      const { root, config } = await loadProject(flags);
      const { dir } = mergeShards(
        shards.map((shard) => resolve(shard)),
        (id) => (flags.out ? resolve(flags.out) : resolve(root, config.runs, id)),
      );
      process.stdout.write(`${displayPath(dir)}\n`);
    });
}
