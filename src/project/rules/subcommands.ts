import { type JsonObject, valueAt } from '../../base/json/value.js';

/*
 * A rule may name a command with its subcommand, as `kubectl delete`. Options may stand before that, and only the
 * program knows which of them take a value:
 *
 *   kubectl -n prod delete pod web     `-n` is known to take one, so the subcommand is `delete`
 *   tool --mode list delete            `list` or `delete`: a rule that forbids either holds, and none that permits
 *   git commit -m push                 `commit`, and never `push`
 */

const TAKES_VALUE =
  /^(-[nCcR]|--(namespace|context|kubeconfig|cluster|git-dir|work-tree|profile|region|output|repo|host|project))$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/i;
const MAX_DEPTH = 3;

const isOption = (word: string): boolean => /^[-+]./.test(word);
const standsAlone = (option: string): boolean => option.includes('=') || option.startsWith('--no-');

/** A command's arguments. Any other call has none. */
function argvIn(args: JsonObject): string[] | undefined {
  const argv = valueAt(args, 'argv');
  return Array.isArray(argv) ? argv.map(String) : undefined;
}

/** The leading words that are certainly no option and no option's value. */
export function certainSubcommands(args: JsonObject): string[] {
  const argv = argvIn(args) ?? [];
  const words: string[] = [];
  for (let at = 0; at < argv.length && words.length < MAX_DEPTH; at++) {
    const word = argv[at] as string;
    if (TAKES_VALUE.test(word)) at++;
    else if (SUBCOMMAND.test(word)) words.push(word);
    else if (!isOption(word) || !standsAlone(word)) break;
  }
  return words;
}

function mayLeadWith(wanted: readonly string[], argv: readonly string[]): boolean {
  // How many of the wanted words have come, under each reading of the options so far.
  let readings = [0];
  let mayBeValue = false;
  for (const word of argv) {
    const advanced = readings.filter((count) => wanted[count] === word).map((count) => count + 1);
    if (advanced.includes(wanted.length)) return true;
    readings = [...new Set([...(mayBeValue || isOption(word) ? readings : []), ...advanced])];
    mayBeValue = isOption(word) && !word.includes('=');
  }
  return false;
}

/** Whether `name` is this call's program, alone or with its subcommands. `inDoubt` also takes those that it may have. */
export function namesCommand(name: string, tool: string, args: JsonObject, inDoubt: boolean): boolean {
  if (!name.includes(' ') && !tool.includes(' ')) return false;
  const [program, ...wanted] = name.trim().split(/\s+/);
  const argv = argvIn(args);
  if (!argv || program !== tool.split(' ')[0] || tool.includes(' /')) return false;
  const certain = certainSubcommands(args);
  return wanted.every((word, at) => certain[at] === word) || (inDoubt && mayLeadWith(wanted, argv));
}
