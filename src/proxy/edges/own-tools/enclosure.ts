import type { IncomingMessage } from 'node:http';
import { callerVariable, SEES_CALLERS } from '../../../base/processes/caller.js';
import { type Enclosure, INSIDE_HEADER, type OpenRuns } from '../../session/open-runs.js';

/**
 * The function or command that a request was made inside. A wrapper marks the requests of its own process, and a
 * command's processes carry the mark in their environment. Failing both, it may be part of whatever began last.
 */
export function enclosureOf(runs: OpenRuns, { headers, socket }: IncomingMessage): Enclosure | undefined {
  if (!runs.hasBegunAny) return undefined;
  const mark = headers[INSIDE_HEADER];
  if (mark !== undefined) return runs.marked(String(mark));
  const open = runs.all;
  const inherited = open.some(({ isCommand }) => isCommand) && callerVariable(socket, 'TOOLREEL_INSIDE');
  if (inherited) return runs.marked(inherited);
  const run = open.findLast(({ isCommand }) => !isCommand || !(SEES_CALLERS || STAND_IN_HEADER in headers));
  return run && { run, isCertain: false };
}

/** A stand-in that is part of another command says so, so one that does not runs beside it, as in a pipeline. */
const STAND_IN_HEADER = 'x-toolreel-stand-in';
