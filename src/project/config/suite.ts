import * as z from 'zod';
import type { CommandLine } from '../../base/processes/program.js';
import { alsoWritten, flag, listOf, orEmpty, section } from './fields.js';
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

export const trialCount = z.int().min(1).max(MAX_TRIALS);
export const seconds = z.number().positive().max(86_400);
const SHARE = 'expected a share from 0 to 1, such as 0.8';
export const share = z.number(SHARE).min(0, SHARE).max(1, SHARE);

const subjectSchema = section({
  command: commandSchema.describe('A line for the shell, or a program and its arguments.'),
  env: orEmpty(z.record(variableName, z.coerce.string())).describe(
    'More environment variables for the agent.',
  ),
  model: label.optional().describe("The model's name, for reports."),
  owner: label.optional().describe('The team that answers for this subject.'),
  events: z
    .literal('codex')
    .optional()
    .describe('The agent prints an event log, from which its calls and tokens are read.'),
});
export type Subject = z.infer<typeof subjectSchema>;

export const gateSettingsSchema = section({
  minPassRate: share.optional().describe('The least pass rate over all cases.'),
  minCasePassRate: share.optional().describe('The least pass rate of each case.'),
  minTrials: trialCount.optional().describe('The fewest trials that each case must have.'),
  unrecorded: z
    .enum(['block', 'baseline'])
    .default('block')
    .describe('block: any miss is red. baseline: misses are red when they rise beyond chance.'),
  stableFloor: share.default(0.8).describe('The rate below which a stable case may not fall.'),
  stableRate: share
    .default(0.9)
    .describe('The baseline rate from which a case is stable, when the baseline has enough trials to test.'),
  maxCostRise: z
    .number()
    .min(0)
    .default(0.15)
    .describe('The largest rise in cost over the baseline, as a share.'),
  maxRateDrop: share.default(0.03).describe('The largest fall in the overall pass rate.'),
  confirmTrials: trialCount
    .min(2)
    .default(20)
    .describe(
      'The trials of each case in a baseline. A suspected regression is topped up to at most twice as many.',
    ),
  significance: z
    .number()
    .positive()
    .max(0.5)
    .default(0.025)
    .describe('The chance of blocking an unchanged agent, which all tests of the gate share.'),
});
export type GateSettings = z.infer<typeof gateSettingsSchema>;

const isBareCommand = (value: unknown): boolean => typeof value === 'string' || Array.isArray(value);

/** The keys of toolreel.yaml that `run`, `grade` and `gate` read. */
export const suiteShape = {
  agent: commandSchema
    .optional()
    .describe("The agent's command. It reads a case's input on stdin, and prints its answer."),
  subjects: orEmpty(
    z.record(
      folderName,
      alsoWritten(
        subjectSchema,
        () => [commandSchema],
        (value) => (isBareCommand(value) ? { command: value } : value),
      ),
    ),
  ).describe('Several agents or models to compare, by name.'),
  cases: z.string().default('evals/cases').describe('The folder of case files.'),
  runs: z.string().default('runs').describe('The folder in which runs are kept.'),
  baseline: z
    .string()
    .optional()
    .describe(
      'The baseline file. The default, evals/baseline.json, need not exist; one that is named here must.',
    ),
  trials: trialCount.optional().describe('How often each case runs.'),
  setup: commandSchema.optional().describe('A command that resets the sandbox before each recorded take.'),
  timeout: seconds.default(300).describe('Seconds a trial may take.'),
  concurrency: z.int().min(1).max(1024).optional().describe('How many trials run at once.'),
  maxUsd: z
    .number()
    .positive()
    .optional()
    .describe('The most that a run may spend on models and the judge, in US dollars.'),
  prompts: listOf(z.string())
    .default([])
    .describe('Files or folders whose hashes a run keeps, so that the gate can name a changed prompt.'),
  coverage: listOf(label).default([]).describe('Topics that some active case must list under covers.'),
  chargeFailedCalls: flag.default(false).describe('Count the price of a call that failed, too.'),
  gate: orEmpty(gateSettingsSchema).describe('When the gate blocks.'),
  judge: alsoWritten(
    judgeSchema.optional(),
    () => [z.null()],
    (value) => value ?? undefined,
  ).describe('The model that grades what code cannot check.'),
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
