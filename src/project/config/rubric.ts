import * as z from 'zod';
import { didYouMean } from '../../base/text/suggestion.js';
import { alsoWritten, listOf, section } from './fields.js';

const WEIGHT_TOLERANCE = 1e-9;
const MAX_SCALE = 100;
const MAX_CHOICES = 255;

const text = z.string().trim().min(1, 'expected some text');
const optionalText = alsoWritten(
  text.optional(),
  () => [z.literal(''), z.null()],
  (value) => value || undefined,
);
const name = text.refine((value) => value !== '__proto__', 'choose another name');
const share = z.number().min(0).max(1, 'expected a share from 0 to 1, such as 0.7');

/** Levels are numbered from 1, whether they are written as a list or as a map. */
const levelsSchema = alsoWritten(
  z.record(z.string().regex(/^[1-9]\d*$/, 'levels are numbered from 1'), text),
  () => [z.array(text)],
  (levels) =>
    Array.isArray(levels) ? Object.fromEntries(levels.map((level, at) => [at + 1, level])) : levels,
);

const dimensionSchema = section({
  name: name.describe("The dimension's name in reports."),
  description: optionalText.describe('What the judge is to look at.'),
  weight: z
    .number()
    .positive()
    .max(1, 'a weight is a share of 1, such as 0.6')
    .describe('Its share of the score. The weights sum to 1.'),
  scale: z.int().min(2).max(MAX_SCALE).describe('The highest level.'),
  levels: levelsSchema.describe('What each level means, from 1. Give at least the lowest and the highest.'),
}).superRefine(({ scale, levels }, context) => {
  const refuse = (message: string): void => context.addIssue({ code: 'custom', path: ['levels'], message });
  const beyond = Object.keys(levels).find((level) => Number(level) > scale);
  if (beyond) refuse(`level ${beyond} is beyond the scale of ${scale}`);
  else if (!levels[1] || !levels[scale]) refuse(`describe at least levels 1 and ${scale}`);
});
export type Dimension = z.infer<typeof dimensionSchema>;

/** A text for each level, lowest first. A level that the rubric leaves out lies between its neighbours. */
export function levelTexts({ scale, levels }: Dimension): string[] {
  const described = Object.keys(levels).map(Number);
  return Array.from({ length: scale }, (_, at) => {
    const level = at + 1;
    const below = described.findLast((one) => one < level) ?? 1;
    const above = described.find((one) => one > level) ?? scale;
    const share = `${level - below}/${above - below}`;
    return levels[level] ?? `${share} of the way from "${levels[below]}" to "${levels[above]}"`;
  });
}

const YES_OR_NO = ['yes', 'no'];

/** YAML turns some labels into booleans and numbers. */
const label = alsoWritten(
  name,
  () => [z.boolean(), z.number()],
  (value) => {
    if (typeof value === 'boolean') return value ? 'yes' : 'no';
    return typeof value === 'number' ? String(value) : value;
  },
);

const choicesSchema = alsoWritten(
  z.record(name, text.nullable()),
  () => [z.array(label)],
  (choices) => (Array.isArray(choices) ? Object.fromEntries(choices.map((one) => [one, null])) : choices),
)
  .refine((choices) => Object.keys(choices).length >= 2, 'give at least two choices')
  .refine((choices) => Object.keys(choices).length <= MAX_CHOICES, `give at most ${MAX_CHOICES} choices`);

const questionFields = section({
  name: name.describe("The question's name in reports."),
  ask: text.describe('The question to the judge.'),
  choices: choicesSchema
    .optional()
    .describe('The possible answers, with or without a description. Absent for a yes/no question.'),
  want: listOf(label)
    .refine((labels) => labels.length > 0, 'name the answer that is good')
    .describe('The good answers. Their joint probability is held against the two thresholds.'),
  pass_at: share.default(0.8).describe('The probability from which the question passes.'),
  fail_at: share.default(0.2).describe('The probability up to which the question fails.'),
});
export type Question = z.infer<typeof questionFields>;

export function labelsOf(question: Question): string[] {
  return question.choices ? Object.keys(question.choices) : YES_OR_NO;
}

const questionSchema = questionFields
  .overwrite((question) =>
    question.choices ? question : { ...question, want: question.want.map((one) => one.toLowerCase()) },
  )
  .superRefine((question, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message });
    const labels = labelsOf(question);
    for (const wanted of question.want.filter((one) => !labels.includes(one))) {
      refuse('want', `"${wanted}" is not one of ${labels.join(', ')}.${didYouMean(wanted, labels)}`);
    }
    if (question.fail_at >= question.pass_at) refuse('fail_at', 'fail_at must be below pass_at');
  });

export const rubricSchema = section({
  name: optionalText.describe("The rubric's name."),
  version: z.coerce.string().optional().describe("The rubric's version."),
  description: optionalText.describe('What the rubric is for.'),
  dimensions: listOf(dimensionSchema).default([]).describe('Qualities that are scored on a scale.'),
  pass_threshold: share.optional().describe('The weighted score that passes, from 0 to 1.'),
  min_confidence: share
    .default(0.5)
    .describe('A dimension scored with less confidence than this needs review.'),
  questions: listOf(questionSchema).default([]).describe('Questions that each pass or fail by themselves.'),
}).superRefine(({ dimensions, questions, pass_threshold }, context) => {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const names = [...dimensions, ...questions].map((part) => part.name);
  const repeated = names.find((one, at) => names.indexOf(one) !== at);
  if (repeated) refuse('dimensions', `the name "${repeated}" is used twice`);
  if (names.length === 0) refuse('dimensions', 'a rubric needs a dimension or a question');
  if (dimensions.length === 0) return;
  const total = dimensions.reduce((sum, { weight }) => sum + weight, 0);
  if (Math.abs(total - 1) > WEIGHT_TOLERANCE) {
    refuse('dimensions', `the weights must sum to 1, and these sum to ${Number(total.toPrecision(12))}`);
  }
  if (pass_threshold === undefined) refuse('pass_threshold', 'give the score that passes, from 0 to 1');
});
export type Rubric = z.infer<typeof rubricSchema>;
