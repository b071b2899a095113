import type { Command } from 'commander';
import { setting } from './flags.js';
import { proxyCommand } from './proxy-flags.js';

export function replayCommand(): Command {
  return proxyCommand('replay', 'Answer calls from a recording; an unrecorded call fails')
    .addOption(
      setting('--timing <timing>', 'answer at once, or at the recorded pace').choices([
        'instant',
        'recorded',
      ]),
    )
    .option('--allow-loopback', 'with --intercept, replay even while an upstream on this machine is running')
    .option('--allow-no-calls', 'do not fail when the command makes no call');
}
