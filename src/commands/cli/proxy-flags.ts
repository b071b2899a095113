import type { Command } from 'commander';
import { ToolreelError } from '../../base/errors.js';
import type { Mode } from '../../proxy/modes.js';
import type { ServeOptions } from '../serve/serve.js';
import { collect, projectCommand, setting, wholeNumber } from './flags.js';

const portNumber = wholeNumber(0, 65535);

type Flags = Omit<ServeOptions, 'mode' | 'recordings' | 'command' | 'upstreams'> & { upstream?: string[] };

/** The parser drops `--`, and only that tells a name from a command. */
export function splitAtDashes(
  operands: readonly string[],
  mostNames: number,
): [names: string[], command: string[]] {
  const dashes = process.argv.indexOf('--');
  const command = dashes === -1 ? [] : process.argv.slice(dashes + 1);
  const names = operands.slice(0, operands.length - command.length);
  if (names.length > mostNames) {
    throw new ToolreelError(
      'usage',
      `unexpected argument "${names[mostNames]}"`,
      `To run a command, put "--" before it: -- ${names.slice(mostNames).join(' ')}`,
    );
  }
  if (dashes !== -1 && !command[0])
    throw new ToolreelError(
      'usage',
      'no command follows "--"',
      'Give the command to run, or leave "--" out to serve.',
    );
  return [names, command];
}

/** What `record`, `replay` and `observe` have in common. */
export function proxyCommand(mode: Mode, description: string): Command {
  const takesName = mode !== 'observe';
  const command = projectCommand(mode, description).usage(
    `${takesName ? '[name] ' : ''}[options] [-- command...]`,
  );
  if (takesName) command.argument('[name]', 'the recording (default: "default")');
  return command
    .argument(
      '[command...]',
      'after "--": the agent to run; without one, Toolreel serves until it is stopped',
    )
    .addOption(
      setting('--upstream <[name=]url>', 'an API that the agent calls; repeat it for more').argParser(
        collect,
      ),
    )
    .addOption(
      setting('--manifest <file>', 'the tool definitions: MCP, OpenAI, Anthropic, OpenAPI 3 or Swagger 2'),
    )
    .addOption(setting('--host <address>', 'the address to bind (default: 127.0.0.1)'))
    .addOption(
      setting(
        '--port <n>',
        "the first upstream's port (default: 8700, or a free one with a command)",
      ).argParser(portNumber),
    )
    .addOption(
      setting('--control-port <n>', 'serve the control API; needs TOOLREEL_CONTROL_TOKEN').argParser(
        portNumber,
      ),
    )
    .addOption(setting('--trajectory <file>', 'also write the trajectory there, as JSON Lines'))
    .addOption(setting('--ca <file>', 'a private CA to trust, in PEM form'))
    .option('--intercept', 'also be a forward proxy, for agents whose URLs are hard-coded or signed')
    .option('--log', 'write one JSON line to stderr for each call')
    .action(async (...parameters: unknown[]) => {
      const parsed = parameters.at(-1) as Command;
      const { upstream, ...flags } = parsed.opts<Flags>();
      const [[name = 'default'], wrapped] = splitAtDashes(parsed.args, takesName ? 1 : 0);
      const { serve } = await import('../serve/serve.js');
      process.exitCode = await serve({
        ...flags,
        mode,
        upstreams: upstream,
        recordings: takesName ? [name] : [],
        command: wrapped,
      });
    });
}
