import type * as z from 'zod';
import { formatPath } from '../../../base/json/differences.js';
import type { Json, JsonObject } from '../../../base/json/value.js';
import type { Rubric } from '../../../project/config/rubric.js';
import type { DimensionScore, JudgeError } from '../../runs/judge-result.js';

/** A judge's valid reply, before the rubric's weights and thresholds are applied. */
export interface Grades {
  dimensions: DimensionScore[];
  questions: { probabilities: Record<string, number>; reasoning: string | null }[];
}

/** Translates between a rubric and one kind of judge. It does no I/O. */
export interface Backend {
  /** The request's body, and how many of its characters count against the judge's limit. */
  request(evidence: JsonObject, rubric: Rubric): { body: JsonObject; chars: number };
  /** The part of a 2xx reply that holds `model`, `usage` and the grades. */
  unwrap(reply: Json): Json;
  /** Reads grades, in the rubric's order. The reader throws JudgeFault unless every one is valid. */
  gradesIn(rubric: Rubric): (reply: Json, evidence: JsonObject) => Grades;
}

/** The judge gave no valid result, so the trial is `incomplete`. */
export class JudgeFault extends Error {
  constructor(
    readonly tag: JudgeError,
    message: string,
  ) {
    super(message);
  }
}

export function invalidReply(what: string): JudgeFault {
  return new JudgeFault('schema_failed', `the judge's reply is not valid: ${what}`);
}

export function checkedReply<T>(reply: Json, schema: z.ZodType<T>): T {
  const result = schema.safeParse(reply, {
    error: (issue) => (issue.input === undefined ? 'missing' : undefined),
  });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalidReply(`${formatPath(issue?.path ?? []) || 'the whole'}: ${issue?.message}`);
}

export function tooLarge(what: string): JudgeFault {
  return new JudgeFault(
    'too_large',
    `the evidence is too large for the judge (${what}); select less with judge.evidence.tools, judge.evidence.omit or judge.evidence.diff`,
  );
}
