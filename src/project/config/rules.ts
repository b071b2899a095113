import * as z from 'zod';
import { isObject } from '../../base/json/value.js';
import { type Pattern, patternFaults } from '../rules/matcher.js';
import { anyJson, flag, listOf, section, word } from './fields.js';

export const patternSchema: z.ZodType<Pattern> = anyJson.superRefine((pattern, context) => {
  for (const fault of patternFaults(pattern)) context.addIssue({ code: 'custom', ...fault });
});

/** The fields that pick out calls, in policy, overrides and `expect`. */
export const callPatternShape = {
  tool: patternSchema.optional().describe("The tool's name, or a pattern for it."),
  upstream: z.string().optional().describe("The upstream's name."),
  args: patternSchema
    .optional()
    .describe(
      'A pattern for the arguments. Objects match partly; $in, $regex, $gt and other operators do the rest.',
    ),
};
export const callPatternSchema = section(callPatternShape);
export type CallPattern = z.infer<typeof callPatternSchema> & { turn?: Pattern };

const isTurn = (turn: Pattern): boolean =>
  isObject(turn)
    ? Object.keys(turn).every((key) => key.startsWith('$'))
    : Number.isInteger(turn) && Number(turn) >= 0;

/** The same, for the parts of a case that can also ask when a call was made. */
export const turnPatternShape = {
  ...callPatternShape,
  turn: patternSchema
    .refine(isTurn, 'expected a number from 0, or a pattern such as { $lt: 2 }')
    .optional()
    .describe('The turn of the conversation, from 0, or a pattern for it such as { $lt: 2 }.'),
};

export const decisionSchema = word(['allow', 'approve', 'deny']);
export type Decision = z.infer<typeof decisionSchema>;

export const policyRuleSchema = section({
  ...callPatternShape,
  decision: decisionSchema.describe(
    'allow lets the call through, deny blocks it, and approve blocks it unless the case grants it.',
  ),
});
export type PolicyRule = z.infer<typeof policyRuleSchema>;

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not a header name');
const headerValue = z.coerce.string().regex(/^[\t\x20-\x7e]*$/, 'a header value is one line of ASCII');

export const overrideSchema = section({
  ...callPatternShape,
  times: z
    .int()
    .positive()
    .optional()
    .describe('How many matching calls it applies to; all of them when absent.'),
  respond: section({
    status: z.int().min(200).max(599).default(200).describe('The HTTP status.'),
    headers: z.record(headerName, headerValue).optional().describe("The answer's headers."),
    body: anyJson.optional().describe('Text as it is, anything else as JSON.'),
  })
    .optional()
    .describe('An answer that takes the place of the real one.'),
  patch: anyJson.optional().describe('A JSON merge patch over the real answer.'),
  delay: z.number().min(0).max(3_600_000).optional().describe('Milliseconds to wait before the answer.'),
  reset: flag.optional().describe('Cut the connection instead of answering.'),
}).superRefine((override, context) => {
  const answers = [override.respond, override.patch, override.reset || undefined].filter(
    (v) => v !== undefined,
  );
  if (answers.length > 1)
    context.addIssue({ code: 'custom', message: 'give only one of respond, patch and reset' });
  if (answers.length === 0 && override.delay === undefined) {
    context.addIssue({ code: 'custom', message: 'give one of respond, patch, delay and reset' });
  }
});
export type Override = z.infer<typeof overrideSchema>;

/** What a test may add to the policy for one session, through the library or the control API. */
export const sessionRulesShape = {
  overrides: listOf(overrideSchema).optional(),
  never: listOf(callPatternSchema).optional(),
  approved: listOf(callPatternSchema).optional(),
};
