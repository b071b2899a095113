import { type Command, InvalidArgumentError, Option } from 'commander';
import type { GateOptions } from '../../evaluation/gating.js';
import type { Selection } from '../../project/config/selection.js';
import { collect, setting, wholeNumber } from './flags.js';

export interface SelectionFlags {
  case?: string[];
  tag?: string[];
  subject?: string[];
}
export type GateFlags = Omit<GateOptions, 'selection'> & SelectionFlags;

function share(text: string): number {
  const value = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (/\d/.test(text) && value >= 0 && value <= 1) return value;
  throw new InvalidArgumentError('Expected a share from 0 to 1, such as 0.8 or 80%.');
}

export function frozenOption(): Option {
  return new Option('--frozen', "go by the cases and config that the run froze, not by today's");
}

export function addSelectionFlags(command: Command): Command {
  return command
    .option('--case <id>', 'only this case (repeatable)', collect)
    .option('--tag <tag>', 'only the cases with this tag (repeatable)', collect)
    .option('--subject <name>', 'only this subject (repeatable)', collect);
}

export function selectionOf(flags: SelectionFlags): Selection {
  return { cases: flags.case ?? [], tags: flags.tag ?? [], subjects: flags.subject ?? [] };
}

/** The gate's flags, the selection among them. */
export function addGateFlags(command: Command): Command {
  return addSelectionFlags(command)
    .addOption(setting('--baseline <file>', 'the baseline (default: evals/baseline.json, if there is one)'))
    .option('--no-baseline', 'gate without a baseline')
    .addOption(setting('--min-pass-rate <share>', 'a floor for the overall rate').argParser(share))
    .addOption(setting('--min-case-pass-rate <share>', "a floor for each case's rate").argParser(share))
    .addOption(
      setting('--min-trials <n>', 'the least trials that each case must have').argParser(wholeNumber(1)),
    );
}

export function gateOptionsOf(flags: GateFlags): GateOptions {
  const { baseline, minPassRate, minCasePassRate, minTrials, frozen } = flags;
  return { baseline, minPassRate, minCasePassRate, minTrials, frozen, selection: selectionOf(flags) };
}
