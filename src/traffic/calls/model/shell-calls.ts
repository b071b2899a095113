import { type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import { shellWords } from '../../../base/text/shell.js';
import type { CallName } from '../../../project/rules/call-names.js';
import { callsInScript } from './script-calls.js';

/** The one name of a shell call, as Codex's event log has it. */
export const SHELL_TOOL = 'command_execution';

/** The name of an edit to files, as Codex's event log has it. */
export const EDIT_TOOL = 'file_change';

/** The shells that Codex and the Responses API offer a model. */
const BUILT_IN_SHELL = /^(?:exec_command|shell_command|local_shell|container\.exec)$/;
/** An agent may have a function of its own under such a name, so it keeps it. */
const OTHER_SHELL = /^(?:shell|bash|run_shell_command)$/i;
/** Codex takes such a command for an edit, and reports it as one. */
const APPLIES_PATCH = /(?:^|&&)\s*apply_?patch\s/;
const THROUGH_SHELL = /^(?:\S*\/)?(?:ba|z|da)?sh -l?c (.*)$/s;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;

/** `ls -a` from `/bin/bash -lc 'ls -a'`. */
function scriptOf(command: string): string {
  const quoted = THROUGH_SHELL.exec(command)?.[1];
  const unquote = (_: string, single?: string, double?: string, escaped?: string): string =>
    single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? '';
  return quoted?.replace(QUOTED, unquote) ?? command;
}

/** A command as the model wrote it, and as Codex reports it. A rule may be written for either. */
export function commandForms(command: string): string[] {
  const script = scriptOf(command);
  return script === command ? [command, shellWords(['/bin/bash', '-lc', command])] : [script, command];
}

function commandIn(args: JsonObject): Json | undefined {
  const { command = args.cmd, commands } = args;
  if (Array.isArray(commands)) return commands.join('\n');
  return Array.isArray(command) ? shellWords(command.map(String)) : command;
}

/** The names of a call that a model asked for. The first is the one that it has in the trajectory. */
export function namesOfAsked({ tool, args }: CallName): [CallName, ...CallName[]] {
  const own = { tool, args };
  const nested = callsInScript(own);
  if (nested.length > 0) return [own, ...nested.flatMap(namesOfAsked)];
  if (tool === 'apply_patch') return [own, { tool: EDIT_TOOL, args }];
  const isList = [valueAt(args, 'command'), valueAt(args, 'commands')].some(Array.isArray);
  const isBuiltIn = BUILT_IN_SHELL.test(tool) || (tool === 'shell' && isList);
  if (!isBuiltIn && !OTHER_SHELL.test(tool)) return [own];
  const command = commandIn(args);
  const forms =
    typeof command === 'string' ? commandForms(command).map((form) => ({ command: form })) : [args];
  const [first = own, ...others] = forms.map((form): CallName => ({ tool: SHELL_TOOL, args: form }));
  if (typeof command === 'string' && APPLIES_PATCH.test(scriptOf(command)))
    others.push({ tool: EDIT_TOOL, args });
  return isBuiltIn ? [first, ...others, own] : [own, first, ...others];
}
