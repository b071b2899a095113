import { type Command, Option } from 'commander';
import type { DriftOptions } from '../upkeep/drift/drift.js';
import { collect, projectCommand, setting, wholeNumber } from './flags.js';
import { splitAtDashes } from './proxy-flags.js';

const KINDS = ['manifest', 'api', 'model', 'behaviour'];

export function driftCommand(): Command {
  return projectCommand('drift', 'Check whether the tools, the APIs, the model or the agent have moved')
    .usage('[names...] [options] [-- MCP server command...]')
    .argument('[names...]', 'the recordings (default: all)')
    .addOption(new Option('--only <kinds...>', 'what to check').choices(KINDS).default(KINDS, 'all'))
    .option('-y, --yes', 'also send the reads whose tools are not declared read-only')
    .addOption(
      setting('--max-credits <n>', 'the most to spend on live reads').argParser(wholeNumber(0)).default(100),
    )
    .addOption(
      setting('--max-calls <n>', 'the most live reads to send').argParser(wholeNumber(0)).default(200),
    )
    .option('--fail-on-values', 'count changed values as drift too')
    .addOption(setting('--manifest <file>', "today's tool definitions, if the config does not name them"))
    .addOption(setting('--upstream <[name=]url>', 'check only this API, at this address').argParser(collect))
    .addOption(setting('--ca <file>', 'a private CA to trust, in PEM form'))
    .addOption(setting('--baseline <file>', 'what the model and the behaviour are compared with'))
    .option('--sessions <n>', 'how many observed sessions count as recent', wholeNumber(1), 200)
    .option('--run <dir>', "compare this run's trials instead of observed sessions")
    .option('--json', 'print every check as JSON')
    .action(async (operands: string[], flags: DriftOptions) => {
      const [names, server] = splitAtDashes(operands, Number.POSITIVE_INFINITY);
      const { drift } = await import('../upkeep/drift/drift.js');
      process.exitCode = await drift(names, { ...flags, server });
    });
}
