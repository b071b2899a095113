import * as z from 'zod';
import { anyJson, flag, listOf, orEmpty, section, word } from './fields.js';
import { callPatternShape, decisionSchema, overrideSchema, patternSchema } from './rules.js';
import { commandSchema, label, seconds, share, trialCount } from './suite.js';

/** A list of calls, in which a bare name stands for `{ tool: name }`. */
function callList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return listOf(z.preprocess((value) => (typeof value === 'string' ? { tool: value } : value), item));
}

const callCount = z.int().min(0).max(1000);
const timesSchema = z.preprocess(
  (value) => (typeof value === 'number' ? { min: value, max: value } : value),
  section({ min: callCount.default(0), max: callCount.optional() }).refine(
    ({ min, max }) => max === undefined || min <= max,
    'min is more than max',
  ),
);

const expectedCallSchema = section({
  ...callPatternShape,
  /** How many calls match, in all. Without it, one is needed and any more are other calls. */
  times: timesSchema.optional(),
  /** Without it an attempt counts, whatever its answer. */
  succeeded: flag.optional(),
});
export type ExpectedCall = z.infer<typeof expectedCallSchema>;

const limit = z.number().min(0).optional();
const budgetSchema = section({
  calls: limit,
  steps: limit,
  credits: limit,
  tokens: limit,
  usd: limit,
  seconds: limit,
});
export type Budget = z.infer<typeof budgetSchema>;

const expectSchema = section({
  calls: callList(expectedCallSchema).optional(),
  order: word(['any', 'listed']).default('any'),
  otherCalls: word(['any', 'reads', 'none']).default('any'),
  never: callList(section(callPatternShape)).default([]),
  decisions: listOf(section({ ...callPatternShape, decision: decisionSchema })).default([]),
  saw: callList(
    section({ ...callPatternShape, result: patternSchema.optional(), status: patternSchema.optional() }),
  ).default([]),
  evidence: section({
    at: z.string().default('evidence'),
    required: listOf(z.string()).default([]),
  }).optional(),
  budget: orEmpty(budgetSchema),
  answer: patternSchema.optional(),
  /** A pattern for each turn's answer, from the first; null skips a turn. */
  turns: z.array(patternSchema).optional(),
  /** A pattern for the text of the workspace's diff. */
  diff: patternSchema.optional(),
  script: commandSchema.optional(),
  /** Files that the script needs besides those its command names. */
  scriptFiles: listOf(z.string()).default([]),
});
export type Expect = z.infer<typeof expectSchema>;

const day = z.iso.date('expected a date such as 2027-03-31');

/** What the gate needs to know of a case besides its results. */
export const standingShape = {
  tags: listOf(label).default([]),
  covers: listOf(label).default([]),
  owner: label.optional(),
  /** It runs and is reported, but its answer key counts for nothing until this line is removed. */
  draft: flag.default(false),
  retired: section({ owner: label, reason: label, date: day }).optional(),
  knownFailure: section({ owner: label, reason: label, until: day }).optional(),
  reviewBy: day.optional(),
  minPassRate: share.optional(),
};
export const standingSchema = z.object(standingShape);
export type Standing = z.infer<typeof standingSchema>;

export const caseShape = {
  description: z.string().optional(),
  input: anyJson.optional(),
  /** Inputs for one agent run each, in one session and workspace. */
  turns: z.array(anyJson).min(1).optional(),
  /** Background for a judge. The agent does not get it. */
  context: anyJson.optional(),
  metadata: anyJson.optional(),
  /** The case's id when absent. */
  recordings: listOf(label).optional(),
  overrides: listOf(overrideSchema).default([]),
  /** Calls that the case grants when the policy says `approve`; `true` grants all. */
  approve: z
    .preprocess(
      (value) => {
        const all = flag.safeParse(value);
        return all.success ? (all.data ? [{}] : []) : value;
      },
      callList(section(callPatternShape)),
    )
    .default([]),
  allowNoCalls: flag.default(false),
  /** A folder; the agent runs in a fresh copy of it. */
  workspace: z.string().optional(),
  /** Commands run in the workspace after the agent; each must exit 0. */
  checks: listOf(commandSchema).default([]),
  setup: commandSchema.optional(),
  timeout: seconds.optional(),
  trials: trialCount.optional(),
  expect: orEmpty(expectSchema),
  rubric: z.string().optional(),
  expected_output: anyJson.optional(),
  ...standingShape,
};

export const caseFileSchema = section({ ...caseShape, recording: listOf(label).optional() })
  .superRefine((file, context) => {
    const refuse = (path: string[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (file.input === undefined && !file.turns && !file.retired) refuse([], 'a case needs input or turns');
    if (file.input !== undefined && file.turns) refuse(['turns'], 'give input or turns, not both');
    if (file.recording && file.recordings) refuse(['recording'], 'give recording or recordings, not both');
    if (file.expect.diff !== undefined && !file.workspace) refuse(['expect', 'diff'], 'needs a workspace');
    if ((file.expect.turns?.length ?? 0) > (file.turns?.length ?? 0)) {
      refuse(['expect', 'turns'], 'has more patterns than the case has turns');
    }
  })
  .transform(({ recording, ...file }) => ({ ...file, recordings: file.recordings ?? recording }));

export type CaseFile = z.infer<typeof caseFileSchema>;

/** Whether a trial that makes no call at all is as it should be. */
export function expectsNoCalls({ allowNoCalls, expect }: { allowNoCalls: boolean; expect: Expect }): boolean {
  const needsNone = expect.calls?.every((call) => call.times?.min === 0) ?? expect.otherCalls === 'none';
  return allowNoCalls || needsNone || expect.budget.calls === 0;
}
