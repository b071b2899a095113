import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { displayPath } from '../../base/files/display-path.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import { formatField } from '../../base/files/stored-format.js';
import { stringifyJson } from '../../base/json/value.js';
import { standingSchema } from '../../project/config/case.js';
import { caseSchema } from '../../project/config/cases.js';
import { judgeSchema } from '../../project/config/judge.js';
import { redactSchema } from '../../project/config/proxy.js';
import { policyRuleSchema } from '../../project/config/rules.js';
import { selectionSchema } from '../../project/config/selection.js';
import { folderName, gateSettingsSchema, trialCount } from '../../project/config/suite.js';
import { manifestSchema } from '../../project/manifest/manifest.js';
import { MANIFESTS_FILE, RUN_FILE, runFileFormat } from './format.js';

const hashByName = z.record(z.string(), z.string()).default({});

/** What decides how the agent behaves. A change in any of it needs a new run. */
export const runHashesSchema = z.object({
  manifests: hashByName,
  recordings: hashByName,
  prompts: hashByName,
  /** By subject: its command, variables and model. They may hold credentials, so only the hash is kept. */
  subjects: hashByName,
  /** By case: input, overrides, workspace and the like. */
  tasks: hashByName,
});

/** What decides how a trial is graded. A change in any of it needs only a new `grade`. */
export const keyHashesSchema = z.object({
  policy: z.string().optional(),
  prices: z.string().optional(),
  /** These three are by case. */
  keys: hashByName,
  budgets: hashByName,
  rubrics: hashByName,
});

/** What the gate needs from the project. */
export const suiteStandingSchema = z.object({
  /** Every case, also those that were not run. */
  cases: z.record(z.string(), standingSchema),
  coverage: z.array(z.string()),
  gate: gateSettingsSchema,
});
export type SuiteStanding = z.infer<typeof suiteStandingSchema>;

/** Everything that grading takes from the project. */
export const gradingSchema = z.object({
  cases: z.array(caseSchema),
  policy: z.array(policyRuleSchema),
  prices: z.record(z.string(), z.number()),
  chargeFailedCalls: z.boolean(),
  /** The config's `judge`, with its paths from the project's folder. */
  judge: judgeSchema.optional(),
  /** What a judge may not see. */
  redact: redactSchema.optional(),
  suite: suiteStandingSchema,
  hashes: keyHashesSchema,
});
export type Grading = z.infer<typeof gradingSchema>;

export const shardSchema = z.object({ /** From 1. */ index: z.int().min(1), count: z.int().min(1) });
export type Shard = z.infer<typeof shardSchema>;

export const gitSchema = z.object({ commit: z.string(), dirty: z.boolean() }).nullable();

/** How the trials were started, which further trials and takes must repeat. */
export const launchSchema = z.object({
  config: z.string().optional(),
  manifest: z.string().optional(),
  attach: z.boolean().optional(),
  intercept: z.boolean().optional(),
  host: z.string().optional(),
  port: z.int().optional(),
});
export type Launch = z.infer<typeof launchSchema>;

export const runSchema = z.object({
  format: formatField,
  id: z.string(),
  toolreel: z.string(),
  mode: z.enum(['replay', 'record']),
  startedAt: z.string(),
  /** Absent while the run is under way, and after a crash. */
  finishedAt: z.string().optional(),
  /** Why it ended before its last trial, such as `--max-usd`. */
  stopped: z.string().optional(),
  git: gitSchema,
  selection: selectionSchema,
  shard: shardSchema.optional(),
  launch: launchSchema.default({}),
  subjects: z.array(
    z.object({ name: folderName, model: z.string().optional(), owner: z.string().optional() }),
  ),
  /** How many trials each subject has of each case, over all shards. A top-up raises the number. */
  plan: z.array(z.object({ subject: folderName, case: folderName, trials: trialCount })),
  hashes: runHashesSchema,
  grading: gradingSchema,
  /** The config, baseline, case files, scripts and rubrics, hashed before the first trial. */
  guarded: hashByName,
  /** Those of them that changed while trials ran. */
  edited: z.array(z.string()).default([]),
});
export type Run = z.infer<typeof runSchema>;
export type PlanLine = Run['plan'][number];

/** The manifests that the agent saw. An upstream with none of its own has the shared one. */
const manifestsSchema = z.object({
  format: formatField.optional(),
  shared: manifestSchema.optional(),
  upstreams: z.record(z.string(), manifestSchema),
  /** With the tools that an MCP server listed. The recordings vouch for these, so they are not hashed. */
  listed: z.record(z.string(), manifestSchema).optional(),
});
export type Manifests = z.infer<typeof manifestsSchema>;

export function writeJsonFile(file: string, value: unknown): void {
  writeAtomically(file, `${stringifyJson(value, 2)}\n`);
}

export function writeRun(dir: string, run: Run): void {
  writeJsonFile(join(dir, RUN_FILE), run);
}

export function readRun(dir: string): Run {
  if (!existsSync(join(dir, RUN_FILE))) {
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: not a run folder (it has no ${RUN_FILE})`,
      'Give the folder that "toolreel run" wrote, such as runs/<id>.',
    );
  }
  return readStoredFile(join(dir, RUN_FILE), runFileFormat('run', runSchema));
}

export function readManifests(dir: string): Manifests {
  return readStoredFile(join(dir, MANIFESTS_FILE), runFileFormat('manifests', manifestsSchema));
}
