import { Command } from 'commander';
import { print } from '../../base/text/terminal.js';
import type { InitOptions } from '../init/init.js';
import { collect } from './flags.js';
import { addJudgeChoiceFlags } from './judge-flags.js';

export function initCommand(): Command {
  const command = new Command('init')
    .description('Write a config, a rubric and draft cases for a first eval; no file is overwritten')
    .argument('[manifest]', 'the same as --manifest')
    .option('--manifest <file>', "the agent's tools: MCP, OpenAI, Anthropic, OpenAPI 3 or Swagger 2")
    .option('--mcp <server>', 'ask an MCP server for the tools: its URL, or the command that starts it')
    .option(
      '--header <line>',
      'a header for that URL, as "Name: value"; it is not kept (repeatable)',
      collect,
    )
    .option('--upstream <url>', "the tool API's base URL")
    .option('--agent <command>', 'the command that runs the agent')
    .option('--instructions <file>', "the agent's instructions")
    .option(
      '--docs <path>',
      'a domain document, or a folder of them, for a chat model to draft from (repeatable)',
      collect,
    )
    .option('--tool <name>', 'draft cases for this tool only (repeatable)', collect);
  return addJudgeChoiceFlags(command).action(async (manifest: string | undefined, flags: InitOptions) => {
    const { init } = await import('../init/init.js');
    const lines = await init({ manifest, ...flags });
    print(lines);
  });
}
