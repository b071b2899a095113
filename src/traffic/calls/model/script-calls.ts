import type { CallName } from '../../../project/rules/call-names.js';

/*
 * With its newer models, Codex offers one tool, `exec`, whose input is JavaScript that calls the others:
 *
 *   text(await tools.exec_command({ cmd: "rm a.txt" }))   ->   exec_command { cmd: "rm a.txt" }
 *
 * The script is only read. A command that it computes is a call with no args, until Codex's event log reports it.
 */

const SCRIPT_TOOL = /^(?:functions\.)?exec$/;
const NESTED_CALL = /\btools\.(exec_command|apply_patch)\(/;
const WRITTEN_COMMAND = /\bcmd["']?\s*:\s*(["'`])((?:(?!\1)[^\\]|\\.)*)\1/s;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t' };

/** The shell calls and edits in a script of Codex. Any other call has none. */
export function callsInScript({ tool, args: { input } }: CallName): CallName[] {
  if (!SCRIPT_TOOL.test(tool) || typeof input !== 'string') return [];
  // After the text before the first call, each tool's name is followed by the text up to the next.
  const [, ...parts] = input.split(NESTED_CALL);
  return parts.flatMap((name, at): CallName[] => {
    if (at % 2 === 1) return [];
    const written = name === 'exec_command' ? WRITTEN_COMMAND.exec(parts[at + 1] ?? '')?.[2] : undefined;
    const cmd = written?.replace(/\\(.)/gs, (_, letter: string) => ESCAPES[letter] ?? letter);
    return [{ tool: name, args: cmd === undefined ? {} : { cmd } }];
  });
}
