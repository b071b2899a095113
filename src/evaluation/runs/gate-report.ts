import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readStoredFile } from '../../base/files/read-stored.js';
import { formatField } from '../../base/files/stored-format.js';
import { GATE_FILE, runFileFormat } from './format.js';

/** `confirm`: a rule tripped, but more trials must show whether it was chance. It is red meanwhile. */
const statusSchema = z.enum(['pass', 'confirm', 'block']);
export type GateStatus = z.infer<typeof statusSchema>;

const findingSchema = z.object({
  /** A finding that passes is a remark: a waived failure, or a change within chance. */
  status: statusSchema,
  case: z.string().optional(),
  reason: z.string(),
  /** For `confirm`: the trials to have at the next look, of its case or else of every case. */
  trials: z.int().optional(),
  /** For missed writes: their tool. */
  tool: z.string().optional(),
  /** For a rise in cost: the calls per run that rose, the largest rise first. Model turns have no `tool`. */
  added: z.array(z.object({ tool: z.string().optional(), before: z.number(), now: z.number() })).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

const ruleSchema = z.object({
  name: z.string(),
  /** What it demands, in plain words. */
  title: z.string(),
  /** Present when the run has several. */
  subject: z.string().optional(),
  status: z.enum([...statusSchema.options, 'skipped']),
  /** The figures it saw, or why it was skipped. */
  detail: z.string().optional(),
  findings: z.array(findingSchema),
});
export type RuleResult = z.infer<typeof ruleSchema>;

const gateReportSchema = z.object({
  format: formatField,
  verdict: statusSchema,
  /** The baseline's file, or null when there was none. */
  baseline: z.string().nullable(),
  rules: z.array(ruleSchema),
  /** The baseline's count for each case, so that a report needs no file but the run's. */
  before: z
    .array(z.object({ subject: z.string(), case: z.string(), pass: z.int(), runs: z.int() }))
    .optional(),
  /** The trials that each implicated case needs in all, for the next look. Empty unless the verdict is `confirm`. */
  topUp: z.array(z.object({ subject: z.string(), case: z.string(), trials: z.int() })),
  /** What changed since the baseline. Null when one side does not say what it ran on. */
  changes: z.array(z.object({ kind: z.string(), detail: z.string() })).nullable(),
  /** What was left out of the gate and why, how much of the run is blind, and what to do about misses. */
  notes: z.array(z.string()),
});
export type GateReport = z.infer<typeof gateReportSchema>;

/** The run's last gate, unless it has been graded since. */
export function readGateReport(dir: string): GateReport | undefined {
  const file = join(dir, GATE_FILE);
  return existsSync(file) ? readStoredFile(file, runFileFormat('gate', gateReportSchema)) : undefined;
}
