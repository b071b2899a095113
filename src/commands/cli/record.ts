import { type Command, Option } from 'commander';
import { proxyCommand } from './proxy-flags.js';

export function recordCommand(): Command {
  return proxyCommand('record', 'Pass calls to the live APIs, and save the answers as a new take')
    .option('--fresh', 'replace the recording, once the new take is safely written')
    .option('--allow-no-calls', 'do not fail when the command makes no call')
    .addOption(
      new Option(
        '--reuse',
        'serve recorded reads until the first write, and pay only for what is new',
      ).conflicts('fresh'),
    );
}
