import { type Command, Option } from 'commander';
import { ToolreelError } from '../../base/errors.js';
import type { StandAloneOptions } from '../mcp/stand-alone.js';
import { projectCommand, setting } from './flags.js';
import { splitAtDashes } from './proxy-flags.js';

type Flags = Partial<Omit<StandAloneOptions, 'recordings' | 'server'>>;

async function serveMcp(parsed: Command): Promise<number> {
  const { mode, ...flags } = parsed.opts<Flags>();
  const [[name], server] = splitAtDashes(parsed.args, 1);
  if (mode) {
    if (mode === 'replay' && flags.fresh)
      throw new ToolreelError('usage', '--fresh is for --mode record', 'Leave it out.');
    const { serveStandAlone } = await import('../mcp/stand-alone.js');
    return serveStandAlone({ ...flags, mode, recordings: [name ?? 'default'], server });
  }
  if (flags.upstream === undefined || name !== undefined || server.length > 0) {
    throw new ToolreelError(
      'usage',
      'no mode is given',
      'Pass --mode record or --mode replay. Inside a session, pass only --upstream NAME; its command goes in toolreel.yaml.',
    );
  }
  const { serveAttached } = await import('../mcp/attached.js');
  await serveAttached(flags.upstream);
  return 0;
}

export function mcpCommand(): Command {
  return projectCommand('mcp', 'Be an MCP server on stdio that records or replays another')
    .usage('[name] --mode record|replay [options] [-- server...]\n       toolreel mcp --upstream <name>')
    .argument('[name]', 'the recording (default: "default")')
    .argument('[server...]', 'after "--": the command of the real server; replay never runs it')
    .addOption(
      new Option('--mode <mode>', "without it, the surrounding session's").choices(['record', 'replay']),
    )
    .option('--upstream <name|url>', "an upstream's name, or with --mode the URL of a Streamable HTTP server")
    .addOption(setting('--manifest <file>', "the tool definitions (default: the server's tools/list)"))
    .option('--trajectory <file>', 'also write the trajectory there, as JSON Lines')
    .addOption(setting('--ca <file>', 'a private CA to trust, in PEM form'))
    .option('--fresh', 'replace the recording, once the new take is safely written')
    .option('--log', 'write one JSON line to stderr for each call')
    .action(async (...parameters: unknown[]) => {
      process.exitCode = await serveMcp(parameters.at(-1) as Command);
    });
}
