import { displayPath } from '../../base/files/display-path.js';
import { truncatedList } from '../../base/text/figures.js';
import { tuneCommandLine } from '../../project/config/project.js';
import { DEFAULT_SUBJECT } from '../../project/config/suite.js';
import type { Miss, TrajectoryEntry } from '../../project/trajectory/entry.js';
import { COMMAND_PATH } from '../../traffic/calls/own-tools/commands.js';
import { FUNCTION_PATH } from '../../traffic/calls/own-tools/functions.js';
import { withIdsStarred } from '../../traffic/calls/path-ids.js';
import { coverCommand, exploreCommandLine, runCommandLine, writesRunAgain } from '../runs/advice.js';
import { readResults } from '../runs/results.js';
import { type Run, readRun } from '../runs/run.js';
import { readTrajectory, type Slot } from '../runs/trial.js';

/** Settings that are checked to cure a miss, as YAML; or `done`, when today's project already answers the call. */
export type Cure = { kind: 'settings'; settings: string } | { kind: 'done' };

/** The misses of a run that have one cause, and so one remedy. */
export interface MissCause {
  /** Which calls missed, and why. */
  cause: string;
  calls: number;
  trials: number;
  /** The first missed call in each case. */
  examples: (Slot & { seq: number })[];
  remedy: {
    advice: string;
    command: string;
    /** What the command adds to the config. */
    settings?: string;
    /** The tools whose writes the command may run on the live API. */
    writes: string[];
    /** Another way to record the calls, where they are requests that `explore` can send. */
    exploreCommand?: string;
  };
}

interface Group extends Pick<MissCause, 'calls' | 'trials'> {
  cure: Cure | undefined;
  causes: Set<string>;
  examples: Map<string, MissCause['examples'][number]>;
  subjects: Set<string>;
  isExplorable: boolean;
}

/** Those of all a case's trials: one that gave up at its miss shows none of the writes that a new take will make. */
type WritesByCase = Map<string, Set<string>>;

const MOST_FIELDS_NAMED = 3;
const REASONS: Record<Miss['reason'], string> = {
  new: 'is not recorded',
  exhausted: 'was called more often than recorded',
  state: 'is recorded, but not after these writes',
};

/** Calls that differ only in an id of their path, or in which item of a list differs, have one cause. */
function causeOf({ tool, miss }: TrajectoryEntry): string {
  const [name, nearest] = [tool, miss?.nearest?.tool ?? ''].map((one) =>
    withIdsStarred(one, { keepsVersions: true }),
  );
  if (miss?.reason !== 'new' || nearest !== name) return `${name} ${REASONS[miss?.reason ?? 'new']}`;
  const fields = [...new Set(miss.differences.map(({ path }) => path.replace(/\[\d+\]/g, '[*]')))].sort();
  return fields.length > 0
    ? `${name} differs from the recorded call in ${truncatedList(fields, MOST_FIELDS_NAMED)}`
    : `${name} ${REASONS.new}`;
}

/** Only the agent can run its own functions and commands, and `explore` asks no model. */
function isRequestToTool({ kind, request }: TrajectoryEntry): boolean {
  if (kind !== 'tool' || !request) return false;
  return ![FUNCTION_PATH, COMMAND_PATH].some((path) => request.url.startsWith(path));
}

function remedyOf(
  dir: string,
  { launch, grading }: Run,
  group: Group,
  writesByCase: WritesByCase,
): MissCause['remedy'] {
  const { cure, examples } = group;
  const cases = [...examples.keys()];
  const subjects = [...group.subjects].filter((name) => name !== DEFAULT_SUBJECT);
  switch (cure?.kind) {
    case 'settings': {
      const command = tuneCommandLine(launch, displayPath(dir));
      return { advice: 'A setting cures it', command, settings: cure.settings, writes: [] };
    }
    case 'done': {
      const flags = [
        ...cases.flatMap((id) => ['--case', id]),
        ...subjects.flatMap((one) => ['--subject', one]),
      ];
      const advice = "Today's config and recordings answer it, so run again";
      return { advice, command: runCommandLine(launch, flags), writes: [] };
    }
    default: {
      const command = coverCommand(launch, cases, grading.suite.gate.confirmTrials, subjects);
      const writes = [...new Set(cases.flatMap((id) => [...(writesByCase.get(id) ?? [])]))];
      const exploreCommand = group.isExplorable
        ? exploreCommandLine(launch, { cases, tags: [] }, displayPath(dir))
        : undefined;
      return { advice: 'If the agent is right to ask this, record it', command, writes, exploreCommand };
    }
  }
}

/**
 * The commonest cause first. `cureOf` has the whole run's checked settings. Without it, a miss has those that were
 * checked for its own trial, as it happened.
 */
export async function missCauses(
  dir: string,
  cureOf?: (slot: Slot, seq: number) => Cure | undefined,
): Promise<MissCause[]> {
  const groups = new Map<string, Group>();
  const writesByCase: WritesByCase = new Map();
  for await (const { case: id, unrecorded } of readResults(dir))
    if (unrecorded > 0) writesByCase.set(id, new Set());
  for await (const { subject, case: id, trial } of readResults(dir)) {
    const writes = writesByCase.get(id);
    if (!writes) continue;
    const slot = { subject, case: id, trial };
    const trajectory = readTrajectory(dir, slot);
    const met = new Set<Group>();
    for (const entry of trajectory.filter(({ outcome }) => outcome === 'unrecorded')) {
      const { seq, miss, kind } = entry;
      const own: Cure | undefined = miss?.fix ? { kind: 'settings', settings: miss.fix } : undefined;
      const found = cureOf ? cureOf(slot, seq) : own;
      // Only tool calls are rehearsed, so of any other nobody knows that it is answered today.
      const cure = found?.kind === 'done' && kind !== 'tool' ? undefined : found;
      const cause = causeOf(entry);
      const key = JSON.stringify(cure?.kind === 'settings' ? cure : [cure, cause]);
      const group = groups.get(key) ?? emptyGroup(cure);
      groups.set(key, group);
      met.add(group);
      group.calls++;
      group.isExplorable &&= isRequestToTool(entry);
      group.causes.add(cause);
      if (!group.examples.has(id)) group.examples.set(id, { ...slot, seq });
    }
    for (const tool of writesRunAgain(trajectory)) writes.add(tool);
    for (const group of met) {
      group.trials++;
      group.subjects.add(subject);
    }
  }
  const run = readRun(dir);
  return [...groups.values()]
    .sort((a, b) => b.trials - a.trials || b.calls - a.calls)
    .map((group) => ({
      cause: truncatedList([...group.causes], MOST_FIELDS_NAMED, '; '),
      calls: group.calls,
      trials: group.trials,
      examples: [...group.examples.values()],
      remedy: remedyOf(dir, run, group, writesByCase),
    }));
}

function emptyGroup(cure: Cure | undefined): Group {
  return {
    cure,
    calls: 0,
    trials: 0,
    causes: new Set(),
    examples: new Map(),
    subjects: new Set(),
    isExplorable: true,
  };
}
