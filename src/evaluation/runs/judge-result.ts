import * as z from 'zod';

const figure = z.number().nullable();

/** Which judge was asked. */
export const judgeIdentitySchema = z.object({
  backend: z.enum(['jev', 'llm']),
  api: z.string(),
  requestedModel: z.string(),
});
export type JudgeIdentity = z.infer<typeof judgeIdentitySchema>;

const dimensionScoreSchema = z.object({
  name: z.string(),
  weight: z.number(),
  scale: z.number(),
  /** From 1 to `scale`, unrounded. */
  score: z.number(),
  /** A number from Jev, a word from a chat judge. */
  confidence: z.union([z.number(), z.enum(['high', 'medium', 'low'])]),
  /** Jev's probability of each level, lowest first. Null from a chat judge. */
  probabilities: z.array(z.number()).nullable(),
  /** These three are null from Jev, which writes no text. */
  reasoning: z.string().nullable(),
  evidence: z.array(z.string()).nullable(),
  suggestion: z.string().nullable(),
});
export type DimensionScore = z.infer<typeof dimensionScoreSchema>;

const questionAnswerSchema = z.object({
  name: z.string(),
  /** The likeliest label. */
  answer: z.string(),
  probabilities: z.record(z.string(), z.number()),
  /** The joint probability of the answers that the rubric wants. */
  wanted: z.number(),
  verdict: z.enum(['pass', 'review_needed', 'fail']),
  reasoning: z.string().nullable(),
});
export type QuestionAnswer = z.infer<typeof questionAnswerSchema>;

const judgeErrorSchema = z.enum([
  'too_large',
  'transport_error',
  'http_error',
  'parse_failed',
  'schema_failed',
  'model_changed',
  'over_budget',
]);
export type JudgeError = z.infer<typeof judgeErrorSchema>;

/** What a judge took. Null is unknown, never zero. */
export const judgeCostSchema = z.object({
  latencyMs: z.number(),
  inputTokens: figure,
  outputTokens: figure,
  usd: figure,
});
export type JudgeCost = z.infer<typeof judgeCostSchema>;

export const judgeVerdictSchema = z.enum(['pass', 'review_needed', 'fail', 'incomplete']);

/** The `judge` field of a line of results.jsonl. */
export const judgeResultSchema = z.object({
  ...judgeIdentitySchema.shape,
  resolvedModel: z.string().nullable(),
  /** The judge's own verdict; a failed check outranks it. */
  verdict: judgeVerdictSchema,
  /** Why the verdict is not `pass`, in plain words. */
  reasons: z.array(z.string()),
  error: judgeErrorSchema.nullable(),
  /** The sum of weight x score / scale. Null when incomplete, or when the rubric has only questions. */
  score: figure,
  threshold: figure,
  dimensions: z.array(dimensionScoreSchema),
  questions: z.array(questionAnswerSchema),
  hashes: z.object({ rubric: z.string(), output: z.string(), evidence: z.string() }),
  /** The file in the run folder with the request and the raw replies. Null when nothing was sent. */
  exchange: z.string().nullable(),
  /** The reply came from an earlier, equal request; the cost below was paid then. */
  reused: z.boolean(),
  ...judgeCostSchema.shape,
});
export type JudgeResult = z.infer<typeof judgeResultSchema>;
