import type { Command } from 'commander';
import { setting, wholeNumber } from './flags.js';
import { proxyCommand } from './proxy-flags.js';

export function observeCommand(): Command {
  return proxyCommand('observe', 'Pass calls to the live APIs, and keep only the trajectories')
    .addOption(
      setting(
        '--idle-seconds <n>',
        'close a session after this long without a call (default: 900)',
      ).argParser(wholeNumber(1)),
    )
    .addOption(
      setting('--session-calls <n>', 'start a new session after this many calls (default: 1000)').argParser(
        wholeNumber(1),
      ),
    );
}
