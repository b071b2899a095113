import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Shard } from '../../evaluation/runs/run.js';
import type { RunOptions } from '../../runner/options.js';
import { collect, setting, wholeNumber } from './flags.js';
import { type SelectionFlags, selectionOf } from './gate-flags.js';

export type RunFlags = Omit<RunOptions, 'selection'> & SelectionFlags;

const trialCount = wholeNumber(1, 100_000);
const PLAN_FLAGS = ['out', 'shard', 'fresh', 'untilCovered'];

function positiveNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^[\d.]+$/.test(text) && Number(text) > 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a number above 0, and at most ${most}.`);
  };
}

function shard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('Expected i/n with i from 1 to n, such as 1/4.');
}

export function maxUsdOption(): Option {
  const description = 'start no trial, and ask no judge, once live models have cost this much';
  return setting('--max-usd <usd>', description).argParser(positiveNumber(1e6));
}

/** How trials run, for `run`, `eval` and `baseline`. */
export function addTrialFlags(command: Command, usualTrials: string): Command {
  const options = [
    setting('--trials <n>', `trials of each case (default: ${usualTrials})`).argParser(trialCount),
    new Option('--out <dir>', 'the run folder (default: runs/<id>); an interrupted run there is resumed'),
    new Option('--resume [run]', 'finish an interrupted run (default: the latest)').conflicts(PLAN_FLAGS),
    setting('--concurrency <n>', 'trials at a time (default: one for each core, and at least 4)').argParser(
      wholeNumber(1, 1024),
    ),
    setting('--timeout <seconds>', 'the longest a trial may take (default: 300)').argParser(
      positiveNumber(86_400),
    ),
    maxUsdOption(),
    new Option('--attach', 'the agent is a running service: fixed ports, one trial at a time'),
    new Option('--intercept', 'also be a forward proxy, for agents whose URLs are hard-coded or signed'),
    new Option(
      '--allow-loopback',
      'with --intercept, replay even while an upstream on this machine is running',
    ),
    setting('--host <address>', 'the address to bind (default: 127.0.0.1)'),
    setting('--port <n>', "with --attach, the first upstream's port (default: 8700)").argParser(
      wholeNumber(0, 65535),
    ),
    setting('--manifest <file>', "the tool definitions, in place of the config's"),
    setting('--ca <file>', 'a private CA to trust, in PEM form'),
    new Option('-v, --verbose', "show each trial's calls, answer and stderr"),
  ];
  for (const option of options) command.addOption(option);
  return command;
}

/** The flags of `run` and `eval`, but for the selection. */
export function addRunFlags(command: Command): Command {
  const options = [
    setting('--shard <i/n>', 'run only this share of the trials, for "toolreel merge"').argParser(shard),
    new Option(
      '--top-up [run]',
      'add the trials that the gate asked for (default: the latest run)',
    ).conflicts([...PLAN_FLAGS, 'resume', 'record']),
    new Option('--record', 'call the live tools, and add a take to each case').conflicts('shard'),
    new Option('--reuse', 'serve recorded reads until the first write, and pay only for what is new'),
    new Option('--fresh', "replace each case's recording").conflicts(['reuse', 'untilCovered']),
    new Option('--until-covered <n>', 'add takes until n in a row need nothing new')
      .argParser(trialCount)
      .implies({ reuse: true }),
    new Option('--max-takes <n>', 'give up covering a case after this many (default: 5 times n)').argParser(
      trialCount,
    ),
    setting('--upstream <[name=]url>', 'record from this URL; repeat it for more').argParser(collect),
  ];
  addTrialFlags(command, "the config's, or 5; 1 with --record");
  for (const option of options) command.addOption(option);
  return command;
}

export function runOptionsOf(flags: RunFlags): RunOptions {
  return { ...flags, selection: selectionOf(flags) };
}
