import * as z from 'zod';
import { type Pattern, patternFaults } from '../rules/matcher.js';
import { anyJson, flag, section, word } from './fields.js';

export const patternSchema: z.ZodType<Pattern> = anyJson.superRefine((pattern, context) => {
  for (const fault of patternFaults(pattern)) context.addIssue({ code: 'custom', ...fault });
});

/** The fields that pick out calls, in policy, overrides and `expect`. */
export const callPatternShape = {
  tool: patternSchema.optional(),
  upstream: z.string().optional(),
  args: patternSchema.optional(),
};
export const callPatternSchema = section(callPatternShape);
export type CallPattern = z.infer<typeof callPatternSchema>;

export const decisionSchema = word(['allow', 'approve', 'deny']);
export type Decision = z.infer<typeof decisionSchema>;

export const policyRuleSchema = section({ ...callPatternShape, decision: decisionSchema });
export type PolicyRule = z.infer<typeof policyRuleSchema>;

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'not a header name');
const headerValue = z.coerce.string().regex(/^[\t\x20-\x7e]*$/, 'a header value is one line of ASCII');

export const overrideSchema = section({
  ...callPatternShape,
  /** How many matching calls it applies to; all of them when absent. */
  times: z.int().positive().optional(),
  respond: section({
    status: z.int().min(200).max(599).default(200),
    headers: z.record(headerName, headerValue).optional(),
    body: anyJson.optional(),
  }).optional(),
  /** A JSON merge patch over the real answer. */
  patch: anyJson.optional(),
  /** Milliseconds. */
  delay: z.number().min(0).max(3_600_000).optional(),
  reset: flag.optional(),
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
