import * as z from 'zod';
import { judgeIdentitySchema } from './judge-result.js';

const figure = z.number().nullable();

/** The judge against reference grades. Always show it with `label`, which says who graded. */
const leniencySchema = z.object({
  gradedBy: z.enum(['human', 'model']),
  label: z.string(),
  /** The references are model-made, so the figures show a direction and no more. */
  directional: z.boolean(),
  pairs: z.number(),
  /** The mean of sum(weight x (judge - reference) / scale). Positive is generous. */
  leniency: figure,
  meanAbsoluteError: figure,
  reading: z.enum(['too few references', 'calibrated', 'slight bias', 'significant bias']),
  questions: z.object({ agreed: z.number(), asked: z.number() }),
});
export type Leniency = z.infer<typeof leniencySchema>;

/** Means cover valid results only: `scored` of `judged`. */
const scoresShape = {
  judged: z.number(),
  scored: z.number(),
  verdicts: z.object({
    pass: z.number(),
    review_needed: z.number(),
    fail: z.number(),
    incomplete: z.number(),
  }),
  meanScore: figure,
  dimensions: z.array(z.object({ name: z.string(), scale: z.number(), mean: z.number() })),
  leniency: z.array(leniencySchema),
};
const judgeScoresSchema = z.object(scoresShape);
export type JudgeScores = z.infer<typeof judgeScoresSchema>;

/** The `judge` field of summary.json. None of its time or cost is in the agent's figures. */
export const judgeSummarySchema = z.object({
  ...judgeIdentitySchema.shape,
  resolvedModels: z.array(z.string()),
  /** The hashes of the rubrics used. */
  rubrics: z.array(z.string()),
  ...scoresShape,
  subjects: z.record(z.string(), judgeScoresSchema),
  /** Distinct requests. The next four figures count each once. */
  requests: z.number(),
  meanLatencyMs: figure,
  inputTokens: figure,
  outputTokens: figure,
  usd: figure,
  /** Requests that this grading had to send; the others were answered from saved replies. */
  sent: z.number(),
  /** Why trials were `incomplete`, commonest first. */
  problems: z.array(z.object({ reason: z.string(), trials: z.number() })),
});
export type JudgeSummary = z.infer<typeof judgeSummarySchema>;
