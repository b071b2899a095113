import * as z from 'zod';
import { matches } from '../rules/matcher.js';
import { alsoWritten, anyJson, flag, listOf, orEmpty, section, word } from './fields.js';
import {
  callPatternShape,
  decisionSchema,
  overrideSchema,
  patternSchema,
  turnPatternShape,
} from './rules.js';
import { commandSchema, label, seconds, share, trialCount } from './suite.js';

/** A list of calls, in which a bare name stands for `{ tool: name }`. */
function callList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return listOf(
    alsoWritten(
      item,
      () => [z.string()],
      (value) => (typeof value === 'string' ? { tool: value } : value),
    ),
  );
}

const callCount = z.int().min(0).max(1000);
const timesSchema = alsoWritten(
  section({
    min: callCount.default(0).describe('The fewest calls.'),
    max: callCount.optional().describe('The most calls.'),
  }).refine(({ min, max }) => max === undefined || min <= max, 'min is more than max'),
  () => [callCount],
  (value) => (typeof value === 'number' ? { min: value, max: value } : value),
);

const expectedCallSchema = section({
  ...turnPatternShape,
  times: timesSchema
    .optional()
    .describe('How many calls match, in all. Without it, one is needed and any more are other calls.'),
  succeeded: flag
    .optional()
    .describe('Whether the call must have succeeded. Without it an attempt counts, whatever its answer.'),
});
export type ExpectedCall = z.infer<typeof expectedCallSchema>;

const limit = z.number().min(0).optional();
const budgetSchema = section({
  calls: limit.describe('The most tool calls.'),
  steps: limit.describe('The most model turns.'),
  credits: limit.describe("The most credits, by the tools' prices."),
  tokens: limit.describe('The most model tokens, in and out.'),
  usd: limit.describe('The most that the models may cost, in US dollars.'),
  seconds: limit.describe('The longest that a trial may take.'),
});
export type Budget = z.infer<typeof budgetSchema>;

const expectSchema = section({
  calls: callList(expectedCallSchema).optional().describe('The calls that the agent must make.'),
  order: word(['any', 'listed'])
    .default('any')
    .describe('Whether those calls must come in the listed order.'),
  otherCalls: word(['any', 'reads', 'none'])
    .default('any')
    .describe('Which calls are allowed besides them: any, only reads, or none.'),
  never: callList(section(turnPatternShape))
    .default([])
    .describe('Calls that count as policy violations. They are blocked in every mode.'),
  decisions: listOf(
    section({
      ...callPatternShape,
      decision: decisionSchema.describe('The decision on the matching calls.'),
    }),
  )
    .default([])
    .describe('What the policy must have decided.'),
  saw: callList(
    section({
      ...turnPatternShape,
      result: patternSchema.optional().describe("A pattern for the tool's answer."),
      status: patternSchema.optional().describe('A pattern for the HTTP status.'),
    }),
  )
    .default([])
    .describe('Answers that the agent must have been given.'),
  evidence: section({
    at: z.string().default('evidence').describe('Where in the answer the citations are.'),
    required: listOf(z.string()).default([]).describe('The tools that must be cited.'),
  })
    .optional()
    .describe('The answer must cite the calls that it rests on, and only calls that were answered.'),
  budget: orEmpty(budgetSchema).describe('The most that a trial may use.'),
  answer: patternSchema.optional().describe("A pattern for the agent's answer."),
  turns: z
    .array(patternSchema)
    .optional()
    .describe("A pattern for each turn's answer, from the first; null skips a turn."),
  diff: patternSchema.optional().describe("A pattern for the text of the workspace's diff."),
  script: commandSchema.optional().describe('A program that gets the trial on stdin; exit 0 passes.'),
  scriptFiles: listOf(z.string())
    .default([])
    .describe('Files that the script needs besides those its command names.'),
});
export type Expect = z.infer<typeof expectSchema>;

const day = z.iso.date('expected a date such as 2027-03-31');

/** What the gate needs to know of a case besides its results. */
export const standingShape = {
  tags: listOf(label).default([]).describe('Labels by which cases are picked and grouped.'),
  covers: listOf(label).default([]).describe("The topics under the config's coverage that this case tests."),
  owner: label.optional().describe('The team that answers for this case.'),
  draft: flag
    .default(false)
    .describe('It runs and is reported, but its pass rate counts for nothing until this line is removed.'),
  retired: section({
    owner: label.describe('The team that retired it.'),
    reason: label.describe('Why it is out of use.'),
    date: day.describe('When it was retired.'),
  })
    .optional()
    .describe('Takes the case out of use, and says why.'),
  knownFailure: section({
    owner: label.describe('The team that will mend it.'),
    reason: label.describe('Why it fails.'),
    until: day.describe('The last day on which it may fail.'),
  })
    .optional()
    .describe('Lets the case fail without blocking, until a date.'),
  reviewBy: day.optional().describe('The date by which the case should be looked at again.'),
  minPassRate: share.optional().describe('The least pass rate of this case.'),
};
export const standingSchema = z.object(standingShape);
export type Standing = z.infer<typeof standingSchema>;

export const caseShape = {
  description: z.string().optional().describe('What the case is for.'),
  input: anyJson.optional().describe('What the agent reads on stdin: text as it is, anything else as JSON.'),
  turns: z
    .array(anyJson)
    .min(1)
    .optional()
    .describe('Inputs for one agent run each, in one session and workspace.'),
  context: anyJson.optional().describe('Background for a judge. The agent does not get it.'),
  metadata: anyJson.optional().describe('Anything else to keep with the case.'),
  recordings: listOf(label)
    .optional()
    .describe("The recordings that answer its calls; the case's id when absent."),
  overrides: listOf(overrideSchema)
    .default([])
    .describe('Made-up answers, delays and failures for matching calls.'),
  approve: alsoWritten(
    callList(section(callPatternShape)),
    () => [flag],
    (value) => {
      const all = flag.safeParse(value);
      return all.success ? (all.data ? [{}] : []) : value;
    },
  )
    .default([])
    .describe('Calls that the case grants when the policy says approve; true grants all.'),
  allowNoCalls: flag.default(false).describe('A trial that makes no call is as it should be.'),
  workspace: z.string().optional().describe('A folder; the agent runs in a fresh copy of it.'),
  checks: listOf(commandSchema)
    .default([])
    .describe('Commands run in the workspace after the agent; each must exit 0.'),
  setup: commandSchema.optional().describe('A command that resets the sandbox before each recorded take.'),
  timeout: seconds.optional().describe('Seconds a trial may take.'),
  trials: trialCount.optional().describe('How often this case runs.'),
  expect: orEmpty(expectSchema).describe('The answer key. The agent never gets it.'),
  rubric: z.string().optional().describe("This case's own rubric file."),
  expected_output: anyJson.optional().describe('A good answer, for the judge.'),
  ...standingShape,
};

export const caseFileSchema = section({
  ...caseShape,
  recording: listOf(label).optional().describe('The same as recordings.'),
})
  .superRefine((file, context) => {
    const refuse = (path: (string | number)[], message: string): void =>
      context.addIssue({ code: 'custom', path, message });
    if (file.input === undefined && !file.turns && !file.retired) refuse([], 'a case needs input or turns');
    if (file.input !== undefined && file.turns) refuse(['turns'], 'give input or turns, not both');
    if (file.recording && file.recordings) refuse(['recording'], 'give recording or recordings, not both');
    if (file.expect.diff !== undefined && !file.workspace) refuse(['expect', 'diff'], 'needs a workspace');
    if ((file.expect.turns?.length ?? 0) > (file.turns?.length ?? 0)) {
      refuse(['expect', 'turns'], 'has more patterns than the case has turns');
    }
    const turns = [...(file.turns ?? [file.input]).keys()];
    for (const list of ['calls', 'never', 'saw'] as const) {
      for (const [at, { turn }] of (file.expect[list] ?? []).entries()) {
        if (turn === undefined || turns.some((one) => matches(turn, one))) continue;
        refuse(
          ['expect', list, at, 'turn'],
          `is no turn of this case: they count from 0, and its last is ${turns.length - 1}`,
        );
      }
    }
  })
  .transform(({ recording, ...file }) => ({ ...file, recordings: file.recordings ?? recording }));

export type CaseFile = z.infer<typeof caseFileSchema>;

/** Whether a trial that makes no call at all is as it should be. */
export function expectsNoCalls({ allowNoCalls, expect }: { allowNoCalls: boolean; expect: Expect }): boolean {
  const needsNone = expect.calls?.every((call) => call.times?.min === 0) ?? expect.otherCalls === 'none';
  return allowNoCalls || needsNone || expect.budget.calls === 0;
}
