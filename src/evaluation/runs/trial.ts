import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../../base/files/atomic.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import { formatField } from '../../base/files/stored-format.js';
import { anyJson } from '../../project/config/fields.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { RUN_FORMAT, runFileFormat } from './format.js';
import { type Run, writeJsonFile } from './run.js';
import { readTrajectoryFile, writeTrajectoryFile } from './trajectory-file.js';

/** Names one trial of a run. `trial` counts from 0. */
export interface Slot {
  subject: string;
  case: string;
  trial: number;
}

const figure = z.number().min(0).optional();

export const trialRecordSchema = z.object({
  format: formatField,
  session: z.string().optional(),
  startedAt: z.string().optional(),
  /** The agent's own time, over all turns. */
  latencyMs: z.number(),
  exitCode: z.int().nullable().default(0),
  /** A crash or a timeout, in plain words. It makes the verdict `error`. */
  error: z.string().nullable().default(null),
  /** The last turn's answer; null when there was none. */
  answer: anyJson,
  /** Every turn's answer, for a case with `turns`. */
  turns: z.array(anyJson).optional(),
  /** Whether each pattern, known by its hash, was met by a value that redaction has changed. */
  beforeRedaction: z.array(z.object({ place: z.string(), pattern: z.string(), met: z.boolean() })).optional(),
  /** Why each earlier attempt was thrown away. */
  retries: z.array(z.string()).default([]),
  /** The agent's own word, used where the proxy measured nothing. */
  reported: z
    .object({
      inputTokens: figure,
      outputTokens: figure,
      /** Parts of `inputTokens`, which have prices of their own. */
      cacheReadTokens: figure,
      cacheWriteTokens: figure,
      steps: figure,
      usd: figure,
      model: z.string().optional(),
    })
    .optional(),
  /** The case's `checks`, as they ended in the workspace. */
  checks: z
    .array(z.object({ command: z.string(), exitCode: z.int().nullable(), output: z.string() }))
    .default([]),
  /** Whether each tool that the case overrides is a read or a write. */
  overriddenEffects: z.record(z.string(), z.enum(['read', 'write'])).optional(),
  /** Every take that was replayed has a call, so a trial with none probably went round the proxy. */
  callsExpected: z.boolean().default(false),
});
export type TrialRecord = z.infer<typeof trialRecordSchema>;

const TEXT_FILES = { stdout: 'stdout.txt', stderr: 'stderr.txt', diff: 'diff.patch' } as const;
export type TrialText = keyof typeof TEXT_FILES;
const RECORD_FILE = 'trial.json';
const TRAJECTORY_FILE = 'trajectory.jsonl';

export interface FinishedTrial extends Partial<Record<TrialText, string>> {
  record: z.input<typeof trialRecordSchema>;
  trajectory: Iterable<TrajectoryEntry>;
}

export function trialFolder(dir: string, slot: Slot): string {
  return join(dir, 'trials', slot.subject, slot.case, String(slot.trial));
}

/** The trials that belong in this folder. Shards take them in turn, so each gets a like share of every case. */
export function* slotsOf({ plan, shard }: Pick<Run, 'plan' | 'shard'>): Generator<Slot> {
  let position = 0;
  for (const line of plan) {
    for (let trial = 0; trial < line.trials; trial++, position++) {
      if (shard && position % shard.count !== shard.index - 1) continue;
      yield { subject: line.subject, case: line.case, trial };
    }
  }
}

export function isDone(dir: string, slot: Slot): boolean {
  return existsSync(join(trialFolder(dir, slot), RECORD_FILE));
}

/** What is left to run: everything in a new run, the rest after an interruption or a top-up. */
export function pendingSlots(dir: string, run: Run): Slot[] {
  return [...slotsOf(run)].filter((slot) => !isDone(dir, slot));
}

/** The record is written last: a trial without one is not done. The caller has redacted all of it. */
export function writeTrial(dir: string, slot: Slot, trial: FinishedTrial): void {
  const folder = trialFolder(dir, slot);
  writeTrajectoryFile(dir, join(folder, TRAJECTORY_FILE), [...trial.trajectory]);
  for (const [name, file] of Object.entries(TEXT_FILES)) {
    const text = trial[name as TrialText];
    if (text) writeAtomically(join(folder, file), text);
  }
  writeJsonFile(join(folder, RECORD_FILE), { format: RUN_FORMAT, ...trial.record });
}

export function readTrialRecord(dir: string, slot: Slot): TrialRecord {
  return readStoredFile(join(trialFolder(dir, slot), RECORD_FILE), runFileFormat('trial', trialRecordSchema));
}

export function readTrajectory(dir: string, slot: Slot): TrajectoryEntry[] {
  return readTrajectoryFile(dir, join(trialFolder(dir, slot), TRAJECTORY_FILE));
}

/** Empty when the trial has none. */
export function readTrialText(dir: string, slot: Slot, name: TrialText): string {
  const file = join(trialFolder(dir, slot), TEXT_FILES[name]);
  return existsSync(file) ? readFileSync(file, 'utf8') : '';
}
