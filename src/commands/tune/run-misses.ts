import { ToolreelError } from '../../base/errors.js';
import { LARGE_BYTES } from '../../base/processes/memory.js';
import { type Cure, type MissCause, missCauses } from '../../evaluation/report/miss-causes.js';
import { hasChangedSince } from '../../evaluation/runs/lifecycle.js';
import { readRun } from '../../evaluation/runs/run.js';
import { readSummary } from '../../evaluation/runs/summary.js';
import type { Slot } from '../../evaluation/runs/trial.js';
import type { Project } from '../../project/config/project.js';
import { type ConfigSetting, type Remedy, settingsText } from '../../traffic/advice/settings.js';
import { type Tuning, tuneConfig } from '../../traffic/advice/tuning.js';
import { replaysOfRun } from './replays.js';
import { tuningSubjectsOf } from './subjects.js';

/** A report must not take long. A miss that is left after this many tries on its takes is one to record. */
const MOST_TRIALS = 60;

const callKey = (slot: Slot, seq: number): string => `${slot.subject}/${slot.case}/${slot.trial}/${seq}`;
const entryOf = (setting: ConfigSetting): string => ('tool' in setting ? setting.tool : setting.upstream);

/** A call may need several settings of its tool, of which only the last was seen to cure it. */
function settingsFor(remedy: Remedy, { accepted }: Tuning): string {
  const entries = new Set(remedy.map(({ setting }) => entryOf(setting)));
  return settingsText(accepted.map(({ setting }) => setting).filter((one) => entries.has(entryOf(one))));
}

/** What `tune` finds for each missed call of the run. Undefined where the project lacks the run's recordings. */
async function curesOf(project: Project, dir: string): Promise<Map<string, Cure> | undefined> {
  // Each setting that is tried copies the requests, which a report cannot afford for large ones.
  const sessions = replaysOfRun(dir).sessions.filter(({ requests }) =>
    requests.every(({ request }) => request.body.length < LARGE_BYTES),
  );
  const subjects = await tuningSubjectsOf(project, sessions);
  const rehearsed = new Set(subjects.flatMap((subject) => subject.sessions));
  if (rehearsed.size === 0) return undefined;
  const tuning = await tuneConfig(subjects, { isForSessions: true, mostTrials: MOST_TRIALS });
  const left = new Set(tuning.left.map(({ sent }) => sent));
  const isOutdated = hasChangedSince(project, readRun(dir));
  const cures = new Map<string, Cure>();
  for (const { slot, requests } of sessions) {
    if (!slot || !rehearsed.has(requests)) continue;
    for (const request of requests.filter((one) => !left.has(one))) {
      const remedy = tuning.curedBy.get(request);
      if (!remedy && !isOutdated) continue;
      const cure: Cure = remedy
        ? { kind: 'settings', settings: settingsFor(remedy, tuning) }
        : { kind: 'done' };
      for (const seq of request.seqs) cures.set(callKey(slot, seq), cure);
    }
  }
  return cures;
}

/** The misses of a graded run by cause, with the remedies that hold for today's recordings and config. */
export async function missesOfRun(project: Project, dir: string): Promise<MissCause[]> {
  if (!Object.values(readSummary(dir).cases).some(({ unrecorded }) => unrecorded > 0)) return [];
  const cures = await curesOf(project, dir).catch((error: unknown) => {
    // A run is also reported where its recordings or cases can no longer be read.
    if (error instanceof ToolreelError) return undefined;
    throw error;
  });
  return missCauses(dir, cures && ((slot, seq) => cures.get(callKey(slot, seq))));
}
