import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { formatField, parseStored } from '../../base/files/stored-format.js';
import { anyJson } from '../../project/config/fields.js';
import { RESULTS_FILE, runFileFormat } from './format.js';
import { judgeResultSchema } from './judge-result.js';

/** The first that applies is the trial's. */
export const VERDICTS = ['unrecorded', 'error', 'fail', 'incomplete', 'review_needed', 'pass'] as const;
export type Verdict = (typeof VERDICTS)[number];

const checkSchema = z.object({
  layer: z.enum(['run', 'trajectory', 'policy', 'budget', 'outcome', 'judge']),
  /** The key of `expect` that it stands for, such as `calls` or `budget.steps`. */
  name: z.string(),
  passed: z.boolean(),
  /** It did not pass only because a model's reply could not be read. That makes the trial `incomplete`. */
  undecided: z.boolean().optional(),
  /** For a failed check: what was expected and what happened, in plain words. */
  reason: z.string().optional(),
  /** The calls that a failed check concerns. */
  seq: z.array(z.number()).optional(),
});
export type Check = z.infer<typeof checkSchema>;

/** Null is "not measured", never zero. */
const measured = z.number().nullable();

export const resultSchema = z.object({
  format: formatField,
  case: z.string(),
  subject: z.string(),
  trial: z.int(),
  verdict: z.enum(VERDICTS),
  checks: z.array(checkSchema),
  /** Null when the trial was not judged. */
  judge: judgeResultSchema.nullable(),
  /** The agent's answer. */
  recommendation: anyJson,
  latency_ms: measured,
  tool_calls: z.int(),
  steps: measured,
  credits: z.number(),
  input_tokens: measured,
  output_tokens: measured,
  usd: measured,
  model_id: z.string().nullable(),
  error: z.string().nullable(),
  unrecorded: z.int(),
  /** The tools of its unrecorded writes. */
  missed_writes: z.array(z.string()).optional(),
  /** For a trial with a miss: whether its calls up to the first, and that one, already broke the answer key. */
  left_key: z.boolean().optional(),
  /** Answers that were recorded for a call of similar wording. */
  approximate: z.int().default(0),
  policy_violations: z.int(),
  retries: z.int(),
  /** How often each tool was called. */
  tools: z.record(z.string(), z.int()),
  failed_calls: z.int(),
});
export type TrialResult = z.infer<typeof resultSchema>;

export function requireGraded(dir: string, name: string): string {
  const file = join(dir, name);
  if (existsSync(file)) return file;
  throw new ToolreelError(
    'run_unusable',
    `${displayPath(dir)}: not graded (it has no ${name})`,
    `Run "toolreel grade ${displayPath(dir)}" first.`,
  );
}

/** One row at a time: by case, then subject, then trial. */
export async function* readResults(dir: string): AsyncGenerator<TrialResult> {
  const file = requireGraded(dir, RESULTS_FILE);
  let number = 0;
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    const place = `${file}:${++number}`;
    if (line.trim()) yield parseStored(place, line, runFileFormat('result', resultSchema));
  }
}
