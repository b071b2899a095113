import * as z from 'zod';
import { anyJson, jsonObject } from '../config/fields.js';

export const TRAJECTORY_FORMAT = 1;

export const OUTCOMES = [
  'live',
  'replayed',
  'unrecorded',
  'overridden',
  'blocked',
  'failed',
  'dropped',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const missSchema = z.object({
  reason: z.enum(['new', 'exhausted', 'state']),
  message: z.string(),
  /** The most similar recorded call; null when the upstream has none. */
  nearest: z.object({ tool: z.string(), args: jsonObject, request: z.string(), take: z.string() }).nullable(),
  differences: z.array(
    z.object({ path: z.string(), recorded: anyJson.optional(), sent: anyJson.optional() }),
  ),
  /** A line of toolreel.yaml that would mend the miss, if it is true of the API. */
  fix: z.string().optional(),
});
export type Miss = z.infer<typeof missSchema>;

const count = z.number().nullable();
export const usageSchema = z.object({
  provider: z.string().nullable(),
  model: z.string().nullable(),
  inputTokens: count,
  outputTokens: count,
  usd: count,
});
export type Usage = z.infer<typeof usageSchema>;

export const trajectoryEntrySchema = z.object({
  format: z.number().default(TRAJECTORY_FORMAT),
  session: z.string().optional(),
  /** From 1, in order of arrival. */
  seq: z.number(),
  upstream: z.string(),
  /** `tool`: a tool call. `model`: a model turn. `protocol`: a handshake, listing or dropped telemetry. */
  kind: z.enum(['tool', 'model', 'protocol']).default('tool'),
  tool: z.string(),
  args: jsonObject,
  effect: z.enum(['read', 'write']).default('write'),
  decision: z.enum(['allow', 'approve', 'deny']).default('allow'),
  outcome: z.enum(OUTCOMES),
  /** Null when no answer came. */
  status: z.number().nullable(),
  /** The answer reports a failure under a 2xx status, as MCP's `isError` does. */
  isError: z.boolean().optional(),
  /** What the agent was given: parsed when it is JSON, else text, else `{ base64 }`. */
  result: anyJson,
  /** Why the call is `failed` or `blocked`. */
  error: z.string().optional(),
  startedAt: z.string().optional(),
  durationMs: z.number().optional(),
  /** Absent for a call that was only seen in model traffic or in an agent's event log. */
  request: z
    .object({
      method: z.string(),
      url: z.string(),
      headers: z.record(z.string(), z.string()),
      body: anyJson.optional(),
    })
    .optional(),
  /** Where a call that did not pass through the proxy was seen. */
  via: z.enum(['model', 'agent']).optional(),
  /** The recorded answer that was served; `call` counts from 1 in the take. */
  source: z.object({ recording: z.string(), take: z.string(), call: z.number() }).optional(),
  raced: z.boolean().optional(),
  override: z.enum(['respond', 'patch', 'delay', 'reset']).optional(),
  miss: missSchema.optional(),
  usage: usageSchema.optional(),
});
export type TrajectoryEntry = z.infer<typeof trajectoryEntrySchema>;

/** Whether the agent got an answer that stands for the tool's. */
export function answered({ outcome, status }: TrajectoryEntry): boolean {
  return (outcome === 'live' || outcome === 'replayed' || outcome === 'overridden') && status !== null;
}

/** Whether it was answered, and the answer was no error. */
export function succeeded(entry: TrajectoryEntry): boolean {
  return answered(entry) && Number(entry.status) < 400 && !entry.isError;
}
