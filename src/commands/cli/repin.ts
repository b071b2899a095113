import type { Command } from 'commander';
import type { RepinOptions } from '../upkeep/repin.js';
import { projectCommand, setting } from './flags.js';
import { splitAtDashes } from './proxy-flags.js';

export function repinCommand(): Command {
  return projectCommand('repin', "Move recordings to today's manifest, and keep the answers that still hold")
    .usage('[names...] [options] [-- MCP server command...]')
    .argument('[names...]', 'the recordings (default: all)')
    .addOption(setting('--manifest <file>', "today's tool definitions, if the config does not name them"))
    .option('--dry-run', 'show what would change, and write nothing')
    .option('-y, --yes', 'drop the calls that must be recorded again, without asking')
    .action(async (operands: string[], flags: RepinOptions) => {
      const [names, server] = splitAtDashes(operands, Number.POSITIVE_INFINITY);
      const { repin } = await import('../upkeep/repin.js');
      process.exitCode = await repin(names, { ...flags, server });
    });
}
