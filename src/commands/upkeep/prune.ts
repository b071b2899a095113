import { sum } from '../../base/arithmetic.js';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { plural, truncatedList } from '../../base/text/figures.js';
import { print } from '../../base/text/terminal.js';
import { changedNames } from '../../evaluation/gate/changes.js';
import { hashPaths } from '../../evaluation/runs/fingerprints.js';
import { runFolder } from '../../evaluation/runs/latest.js';
import { type Run, readRun } from '../../evaluation/runs/run.js';
import { pendingSlots, readTrajectory, readTrialRecord, slotsOf } from '../../evaluation/runs/trial.js';
import { hasCases, loadCases } from '../../project/config/cases.js';
import { loadProject, type Project, type ProjectOptions } from '../../project/config/project.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import type { Recording, Take } from '../../traffic/recordings/format.js';
import { readRecording, recordingsFolder } from '../../traffic/recordings/read.js';
import { tidySideFiles } from '../../traffic/recordings/side-files.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import { neededPositions } from './needed-calls.js';
import { describeRecordedCall, planUnder, rewriteTakes, withCallsAt } from './recordings.js';

export interface PruneOptions extends ProjectOptions {
  apply?: boolean;
  explored?: boolean;
}

/** What the runs drew on. */
interface Use {
  /** By recording: `<take> <call>` of every answer that was served. */
  served: Map<string, Set<string>>;
  /** The cases that had a trial run to its end. */
  cases: Set<string>;
}

interface Pruning {
  recording: Recording;
  takes: Take[];
  removed: number;
  lines: string[];
}

function checkRun(project: Project, dir: string, run: Run): void {
  const refuse = (reason: string): never => {
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: ${reason}`,
      'Make a new run with "toolreel run", and prune by that.',
    );
  };
  if (run.mode !== 'replay') refuse('this run recorded, so it shows nothing about what replay uses');
  if (pendingSlots(dir, run).length > 0) refuse('this run did not finish');
  const { recordings } = run.hashes;
  const changed = changedNames(recordings, hashPaths(recordingsFolder(project), Object.keys(recordings)));
  if (changed.length > 0) refuse(`this run was made against another version of ${truncatedList(changed)}`);
}

function useBy(project: Project, dirs: readonly string[]): Use {
  const use: Use = { served: new Map(), cases: new Set() };
  for (const dir of dirs) {
    const run = readRun(dir);
    checkRun(project, dir, run);
    for (const slot of slotsOf(run)) {
      if (readTrialRecord(dir, slot).error === null) use.cases.add(slot.case);
      for (const { source } of readTrajectory(dir, slot)) {
        if (!source) continue;
        const served = use.served.get(source.recording) ?? new Set();
        use.served.set(source.recording, served.add(`${source.take} ${source.call}`));
      }
    }
  }
  return use;
}

async function planPruning(
  project: Project,
  name: string,
  served: ReadonlySet<string>,
  options: PruneOptions,
): Promise<Pruning> {
  const recording = readRecording(project, name);
  const { index } = await planUnder(project, recording, recording.head.pins);
  const isUsed = ({ take, position }: RecordedCall): boolean => served.has(`${take.file.id} ${position + 1}`);
  const needed = neededPositions(index, isUsed);
  // Explored answers are there for the paths that no run has taken yet.
  const isSpared = (take: Take): boolean => take.explored !== undefined && !options.explored;
  for (const { file, rank } of index.takes) if (isSpared(file)) needed[rank] = new Set(file.calls.keys());
  const stays = (rank: number, position: number): boolean => needed[rank]?.has(position) === true;
  const unused = index.takes.flatMap(({ calls, rank }) =>
    calls.filter(({ position }) => !stays(rank, position)),
  );
  const takes = index.takes.map(({ file, rank }) =>
    needed[rank]?.size === file.calls.length ? file : withCallsAt(file, (position) => stays(rank, position)),
  );
  const callsIn = (list: readonly Take[]): number => sum(list.map(({ calls }) => calls.length));
  const spared = takes.filter(isSpared);
  const all = callsIn(index.takes.map(({ file }) => file)) - callsIn(spared);
  const kept = callsIn(takes) - callsIn(spared);
  const used = [...served].filter((call) => !spared.some(({ id }) => call.startsWith(`${id} `))).length;
  const relied = kept > used ? `; ${kept - used} more stay, because used answers rest on them` : '';
  const lines = [
    `${name}: ${all - kept} of ${plural(all, 'call')} can go${relied}`,
    ...unused.map((call) => `  ${call.take.file.id} #${call.position + 1}  ${describeRecordedCall(call)}`),
    ...(spared.length > 0
      ? [`  its ${plural(callsIn(spared), 'explored call')} are kept; --explored prunes them too`]
      : []),
  ];
  return { recording, takes, removed: all - kept, lines };
}

export async function prune(runs: readonly string[], options: PruneOptions): Promise<void> {
  const project = await loadProject(options);
  recoverInterrupted(project);
  const use = useBy(project, runs.length > 0 ? runs : [runFolder(project, undefined)]);
  const absent = (hasCases(project) ? loadCases(project) : []).filter(
    ({ id, retired }) => !retired && !use.cases.has(id),
  );
  const prunings: Pruning[] = [];
  for (const name of [...use.served.keys()].sort()) {
    const others = absent.filter(({ recordings }) => recordings.includes(name)).map(({ id }) => id);
    if (others.length > 0) {
      print([
        `${name}: left alone, since these runs do not show what ${truncatedList(others)} would use of it`,
      ]);
      continue;
    }
    const pruning = await planPruning(project, name, use.served.get(name) as Set<string>, options);
    print(pruning.lines);
    if (pruning.removed > 0) prunings.push(pruning);
  }
  const calls = plural(sum(prunings.map(({ removed }) => removed)), 'call');
  if (prunings.length === 0) return print(['Nothing to remove.']);
  if (!options.apply) return print([`Nothing was changed. Remove the ${calls} with --apply.`]);
  for (const { recording, takes } of prunings) {
    rewriteTakes(recording, takes);
    tidySideFiles(recording.dir);
  }
  print([`Removed ${calls} from ${plural(prunings.length, 'recording')}.`]);
}
