import type { Command } from 'commander';
import { setting } from './flags.js';

/** Flags that name another judge than the config's. */
export function addJudgeChoiceFlags(command: Command): Command {
  return command
    .addOption(setting('--judge-backend <backend>', 'Jev, or a chat model').choices(['jev', 'llm']))
    .addOption(setting('--judge-model <id>', "the judge's model"))
    .addOption(
      setting('--judge-api <api>', "the judge's API").choices([
        'typesafe',
        'cloudflare',
        'openai',
        'anthropic',
      ]),
    )
    .addOption(setting('--judge-url <url>', "the judge's base URL"));
}

/** The judge flags of `grade` and `eval`. */
export function addJudgeFlags(command: Command): Command {
  return addJudgeChoiceFlags(
    command.option('--no-judge', 'skip the judge; it then needs no credential'),
  ).option('--judge-again', 'ask the judge again, although a reply is saved');
}
