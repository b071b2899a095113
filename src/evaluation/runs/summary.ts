import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readStoredFile } from '../../base/files/read-stored.js';
import { formatField } from '../../base/files/stored-format.js';
import { selectionSchema } from '../../project/config/selection.js';
import { runFileFormat, SUMMARY_FILE } from './format.js';
import { judgeSummarySchema } from './judge-summary.js';
import { requireGraded, VERDICTS } from './results.js';
import {
  gitSchema,
  keyHashesSchema,
  launchSchema,
  readRun,
  runHashesSchema,
  shardSchema,
  suiteStandingSchema,
} from './run.js';

const count = z.int().min(0);
const amount = z.number().min(0);
const total = z.preprocess((value) => value ?? undefined, amount.optional()).optional();
const byK = z.record(z.string(), z.number());

/** Over the trials in which the figure was measured. The variance is the sample's. */
const momentsSchema = z.object({ runs: count, mean: amount, variance: amount });
export type Moments = z.infer<typeof momentsSchema>;

export const MEASURES = ['calls', 'steps', 'credits', 'tokens', 'usd', 'seconds'] as const;
export type Measure = (typeof MEASURES)[number];

/** Only `pass` and `runs` are needed, so that a summary or baseline can be written by hand. */
const tallyShape = {
  pass: count,
  runs: count,
  /** Sums over the runs. `tokens` is there when every run measured it. */
  credits: total,
  tokens: total,
  unrecorded: count.default(0),
  /** Trials with an unrecorded call. */
  missedTrials: count.optional(),
  /** Those of them that had left the answer key by their first miss. */
  leftKey: count.optional(),
  /** For each tool, the trials in which a write of it was unrecorded. */
  missedWrites: z.record(z.string(), count).optional(),
  /** Answers that were recorded for a call of similar wording. */
  approximate: count.optional(),
  policyViolations: count.default(0),
  /** Trials with the verdict `error` or `incomplete`. */
  ungraded: count.default(0),
  verdicts: z.partialRecord(z.enum(VERDICTS), count).optional(),
  /** Of several cases: the mean of their rates, so that a topped-up case weighs no more than another. */
  passRate: z.number().optional(),
  /** Wilson, 95%. */
  interval: z.tuple([z.number(), z.number()]).optional(),
  passHatK: byK.optional(),
  passAtK: byK.optional(),
  perRun: z.partialRecord(z.enum(MEASURES), momentsSchema).optional(),
  /** All that was spent, over the runs that passed. */
  perPassedRun: z.partialRecord(z.enum(MEASURES), amount).optional(),
  tools: z.record(z.string(), count).optional(),
  failedCalls: count.optional(),
  retries: count.optional(),
  models: z.array(z.string()).optional(),
};

const squeezed = (key: string): string => key.replace(/[_\s-]/g, '').toLowerCase();
const SPELLINGS = new Map(Object.keys(tallyShape).map((key) => [squeezed(key), key]));

/** Unknown keys are ignored, so `policy_violations: 3` would pass for none. */
function refuseMisspelt(value: unknown, context: z.RefinementCtx): unknown {
  for (const key of Object.keys(value ?? {})) {
    const meant = SPELLINGS.get(squeezed(key)) ?? key;
    if (meant !== key) context.addIssue({ code: 'custom', path: [key], message: `write it as "${meant}"` });
  }
  return value;
}

const tallySchema = z.preprocess(
  refuseMisspelt,
  z
    .object(tallyShape)
    .refine(({ pass, runs }) => pass <= runs, 'pass is more than runs')
    .refine(
      ({ pass, runs, missedTrials = 0 }) => pass > runs || pass + missedTrials <= runs,
      'missedTrials is more than the runs that did not pass',
    )
    .refine(
      ({ runs, missedWrites = {} }) => Object.values(missedWrites).every((trials) => trials <= runs),
      'missedWrites counts more trials than runs',
    ),
);
export type CaseTotals = z.infer<typeof tallySchema>;

const scoresShape = {
  ...z.object(tallyShape).partial().shape,
  cases: z.record(z.string(), tallySchema),
};
const scoresSchema = z.object(scoresShape);
export type Scores = z.infer<typeof scoresSchema>;

/** The top level pools the subjects; `subjects` has each on its own. A baseline has this shape too. */
export const summarySchema = z.object({
  format: formatField,
  ...scoresShape,
  subjects: z.record(z.string(), scoresSchema).optional(),
  run: z
    .object({
      id: z.string(),
      mode: z.enum(['replay', 'record']),
      startedAt: z.string(),
      git: gitSchema,
      selection: selectionSchema,
      shard: shardSchema.optional(),
      launch: launchSchema.optional(),
      /** Planned trials that never ran. */
      unfinished: count,
      edited: z.array(z.string()),
    })
    .optional(),
  hashes: z.object({ ...runHashesSchema.shape, ...keyHashesSchema.shape }).optional(),
  suite: suiteStandingSchema.optional(),
  /** Null when the run was graded without a judge. */
  judge: judgeSummarySchema.nullable().optional(),
});
export type Summary = z.infer<typeof summarySchema>;

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** Reads a summary or a baseline, from its file or from a run folder. */
export function readSummary(path: string): Summary {
  if (!isFolder(path)) return readStoredFile(path, runFileFormat('summary', summarySchema));
  // A folder that is no run at all gets that message, not the advice to grade it.
  if (!existsSync(join(path, SUMMARY_FILE))) readRun(path);
  return readStoredFile(requireGraded(path, SUMMARY_FILE), runFileFormat('summary', summarySchema));
}
