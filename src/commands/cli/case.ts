import type { Command } from 'commander';
import type { CaseOptions } from '../upkeep/case.js';
import { projectCommand, setting } from './flags.js';

export function caseCommand(): Command {
  return projectCommand('case', 'Turn a session into a recording and a draft case')
    .argument('[session]', 'its id (default: the latest session)')
    .option('--name <name>', 'the name of both (default: session-<id>)')
    .option('--input <text>', "the case's input (default: what the user said to the model, if that was seen)")
    .addOption(setting('--manifest <file>', 'the tool definitions that the session ran with'))
    .action(async (session: string | undefined, flags: CaseOptions) => {
      const { caseFromSession } = await import('../upkeep/case.js');
      await caseFromSession(session, flags);
    });
}
