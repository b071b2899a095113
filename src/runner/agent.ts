import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText, readBytes } from '../base/files/text.js';
import { asText, type Json } from '../base/json/value.js';
import type { CommandLine } from '../base/processes/program.js';
import {
  OUTPUT_LIMIT_BYTES,
  type ProgramEnd,
  type ProgramOptions,
  runProgram,
} from '../base/processes/program.js';

/** One run of the agent. Nothing in it is redacted yet. */
export interface Turn extends ProgramEnd {
  /** What it wrote to `TOOLREEL_OUTPUT` and `TOOLREEL_USAGE`. */
  output: string | undefined;
  usage: string | undefined;
}

const TOO_LONG = `wrote an answer of more than ${OUTPUT_LIMIT_BYTES / 2 ** 20} MiB`;

function sizeOf(file: string): number | undefined {
  const found = statSync(file, { throwIfNoEntry: false });
  return found?.isFile() ? found.size : undefined;
}

/** Reads and removes it, so that the next turn cannot be given this one's. */
function takeFile(file: string): string | undefined {
  const size = sizeOf(file);
  if (size === undefined) return undefined;
  const text = size > OUTPUT_LIMIT_BYTES ? undefined : decodeText(readBytes(file));
  rmSync(file);
  return text;
}

/** Runs the agent once for each input, until one fails. `options.seconds` is for all of them together. */
export async function runTurns(
  command: CommandLine,
  inputs: readonly Json[],
  scratch: string,
  options: ProgramOptions,
  beginTurn: (turn: number) => void,
): Promise<Turn[]> {
  const files = { TOOLREEL_OUTPUT: join(scratch, 'output'), TOOLREEL_USAGE: join(scratch, 'usage.json') };
  const turns: Turn[] = [];
  let seconds = options.seconds;
  for (const input of inputs) {
    beginTurn(turns.length);
    const env = { ...options.env, ...files, TOOLREEL_TURN: String(turns.length) };
    const end = await runProgram(command, { ...options, env, seconds, input: asText(input) });
    const size = sizeOf(files.TOOLREEL_OUTPUT);
    const isTooLong = size === undefined ? end.isCut : size > OUTPUT_LIMIT_BYTES;
    const ownFault = end.timedOut ? `timed out: it did not finish in ${options.seconds} s` : end.fault;
    const fault = ownFault ?? (isTooLong ? TOO_LONG : undefined);
    turns.push({
      ...end,
      fault,
      output: takeFile(files.TOOLREEL_OUTPUT),
      usage: takeFile(files.TOOLREEL_USAGE),
    });
    if (fault) break;
    seconds = Math.max(0, seconds - end.ms / 1000);
  }
  return turns;
}
