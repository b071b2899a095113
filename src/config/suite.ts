import * as z from 'zod';
import { flag, listOf, orEmpty, section } from './fields.js';
import { judgeSchema } from './judge.js';
import { variableName } from './proxy.js';

const MAX_TRIALS = 100_000;
export const DEFAULT_BASELINE = 'evals/baseline.json';

/** A case's id or a subject's name. It becomes a folder's name. */
export const folderName = z
  .string()
  .max(120)
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_ .+@=,()-]*$/u,
    'a name starts with a letter or digit, and has only letters, digits, spaces and _ . + @ = , ( ) -',
  );

/** Text that YAML may have read as a number or a boolean. */
export const label = z.union([z.string().trim().min(1), z.number(), z.boolean()]).transform(String);

/** A line for the shell, or a program and its arguments. */
export const commandSchema = z.union([z.string().trim().min(1), z.array(z.coerce.string()).min(1)]);
export type CommandLine = z.infer<typeof commandSchema>;

export const trialCount = z.int().min(1).max(MAX_TRIALS);
export const seconds = z.number().positive().max(86_400);
const SHARE = 'expected a share from 0 to 1, such as 0.8';
export const share = z.number(SHARE).min(0, SHARE).max(1, SHARE);

const subjectSchema = section({
  command: commandSchema,
  env: orEmpty(z.record(variableName, z.coerce.string())),
  model: label.optional(),
  owner: label.optional(),
  /** The agent prints an event log, from which its calls and tokens are read. */
  events: z.literal('codex').optional(),
});
export type Subject = z.infer<typeof subjectSchema>;

export const gateSettingsSchema = section({
  minPassRate: share.optional(),
  minCasePassRate: share.optional(),
  minTrials: trialCount.optional(),
  /** The rate below which a stable case may not fall. */
  stableFloor: share.default(0.8),
  /** The baseline rate from which a case is stable, when the baseline has `confirmTrials` of it. */
  stableRate: share.default(0.9),
  maxCostRise: z.number().min(0).default(0.15),
  maxRateDrop: share.default(0.03),
  confirmTrials: trialCount.min(2).default(20),
  /** One-sided, for each of: the stable cases together, the costs together, the overall rate. */
  significance: z.number().positive().max(0.5).default(0.025),
});
export type GateSettings = z.infer<typeof gateSettingsSchema>;

const isBareCommand = (value: unknown): boolean => typeof value === 'string' || Array.isArray(value);

/** The keys of toolreel.yaml that `run`, `grade` and `gate` read. */
export const suiteShape = {
  agent: commandSchema.optional(),
  subjects: orEmpty(
    z.record(
      folderName,
      z.preprocess((value) => (isBareCommand(value) ? { command: value } : value), subjectSchema),
    ),
  ),
  cases: z.string().default('evals/cases'),
  runs: z.string().default('runs'),
  /** The default one need not exist; one that is named here must. */
  baseline: z.string().optional(),
  trials: trialCount.optional(),
  /** Resets the sandbox before each recorded take. */
  setup: commandSchema.optional(),
  /** Seconds a trial may take. */
  timeout: seconds.default(300),
  concurrency: z.int().min(1).max(1024).optional(),
  maxUsd: z.number().positive().optional(),
  /** Files or folders whose hashes a run keeps, so that the gate can name a changed prompt. */
  prompts: listOf(z.string()).default([]),
  /** Topics that some active case must list under `covers`. */
  coverage: listOf(label).default([]),
  chargeFailedCalls: flag.default(false),
  gate: orEmpty(gateSettingsSchema),
  judge: z.preprocess((value) => value ?? undefined, judgeSchema.optional()),
};

/** The name of the subject that `agent:` gives. */
export const DEFAULT_SUBJECT = 'agent';

export function subjectsOf(config: {
  agent?: CommandLine;
  subjects: Record<string, Subject>;
}): Record<string, Subject> {
  if (config.agent === undefined) return config.subjects;
  return { [DEFAULT_SUBJECT]: { command: config.agent, env: {} }, ...config.subjects };
}
