import * as z from 'zod';
import type { StoredFormat, Upgrade } from '../../base/files/stored-format.js';
import { versionAfter } from '../../base/files/stored-format.js';
import { anyJson, jsonObject } from '../config/fields.js';
import { reportsFailure } from './reported-failure.js';

/** Version 2 is taken by the lines of a run folder that hold changes (evaluation/runs/trajectory-file.ts). */
const TRAJECTORY_UPGRADES: readonly Upgrade[] = [];
export const TRAJECTORY_FORMAT = versionAfter(TRAJECTORY_UPGRADES);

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
  reason: z
    .enum(['new', 'exhausted', 'state'])
    .describe(
      'new: no such call. exhausted: a write, more often than recorded. state: recorded, but not after these writes.',
    ),
  message: z.string().describe('The reason, in words.'),
  nearest: z
    .object({ tool: z.string(), args: jsonObject, request: z.string(), take: z.string() })
    .nullable()
    .describe('The most similar recorded call; null when the upstream has none.'),
  differences: z
    .array(z.object({ path: z.string(), recorded: anyJson.optional(), sent: anyJson.optional() }))
    .describe('The fields in which the call differs from the nearest.'),
  fix: z
    .string()
    .optional()
    .describe(
      'Settings that are checked to cure the miss, as YAML. "toolreel tune --apply" merges them into the config.',
    ),
});
export type Miss = z.infer<typeof missSchema>;

const count = z.number().nullable();
export const usageSchema = z.object({
  provider: z.string().nullable(),
  model: z.string().nullable(),
  inputTokens: count,
  outputTokens: count,
  usd: count,
  whyUnknown: z.string().optional().describe('Why a figure is null.'),
});
export type Usage = z.infer<typeof usageSchema>;

export const trajectoryEntrySchema = z.object({
  format: z.number().default(TRAJECTORY_FORMAT).describe('The version of this format.'),
  session: z.string().optional().describe("The session's id."),
  seq: z.number().describe('From 1, in order of arrival.'),
  turn: z.number().optional().describe("The turn of the case's conversation that it was made in, from 0."),
  parent: z.number().optional().describe('The seq of the tool call that it was made for.'),
  upstream: z.string().describe("The upstream's name."),
  kind: z
    .enum(['tool', 'model', 'protocol'])
    .default('tool')
    .describe('tool: a tool call. model: a model turn. protocol: a handshake, listing or dropped telemetry.'),
  tool: z.string().describe('The name of the tool, or "METHOD /path" for a call with none.'),
  args: jsonObject.describe('Path parameters, query and body fields together.'),
  aliases: z
    .array(
      z.object({
        tool: z.string(),
        args: jsonObject,
        upstream: z.string().optional(),
        isSeparate: z.boolean().optional(),
        isPeer: z.boolean().optional(),
        isBound: z.boolean().optional(),
      }),
    )
    .optional()
    .describe(
      "Every other name that the call goes by, such as the further operations of a batch, or its parent's. Policy sees them too.",
    ),
  realMatches: z
    .record(z.string(), z.array(z.number()))
    .optional()
    .describe(
      'For each rule that turns on a redacted value, by its digest: which names of the call it matched.',
    ),
  effect: z.enum(['read', 'write']).default('write').describe('Whether the call can change later answers.'),
  decision: z.enum(['allow', 'approve', 'deny']).default('allow').describe('What the policy decided.'),
  outcome: z.enum(OUTCOMES).describe('Where the answer came from, or why there was none.'),
  status: z.number().nullable().describe('The HTTP status; null when no answer came.'),
  isError: z
    .boolean()
    .optional()
    .describe("The answer reports a failure under a 2xx status, as MCP's isError does."),
  result: anyJson.describe('What the agent was given: parsed when it is JSON, else text, else { base64 }.'),
  error: z
    .string()
    .optional()
    .describe("Why the call is failed or blocked, or the error in a model's reply."),
  withheld: z
    .boolean()
    .optional()
    .describe("The agent got a refusal in place of this model's reply; error says why."),
  startedAt: z.string().optional().describe('When the call arrived, in ISO 8601.'),
  durationMs: z.number().optional().describe('Milliseconds until the answer ended.'),
  request: z
    .object({
      method: z.string(),
      url: z.string(),
      headers: z.record(z.string(), z.string()),
      body: anyJson.optional(),
    })
    .optional()
    .describe("Absent for a call that was seen in model traffic or in an agent's event log."),
  via: z
    .enum(['model', 'agent'])
    .optional()
    .describe('Where a call that is no request was seen: in model traffic, or in an event log.'),
  ranInAgent: z
    .boolean()
    .optional()
    .describe('A model asked for it, and the agent ran it with nothing replayed, or ran it in a shell.'),
  source: z
    .object({ recording: z.string(), take: z.string(), call: z.number() })
    .optional()
    .describe('The recorded answer that was served; call counts from 1 in the take.'),
  pending: z.boolean().optional().describe('The answer is a task, whose result the agent never fetched.'),
  raced: z.boolean().optional().describe('The answer overlapped a write when it was recorded.'),
  approximate: z.boolean().optional().describe('The answer is that of a recorded call of similar wording.'),
  explored: z
    .boolean()
    .optional()
    .describe('The answer was recorded by explore, and by no take of an agent.'),
  renamed: z
    .boolean()
    .optional()
    .describe("Ids, times or made-up values in the answer were replaced by the session's own."),
  override: z
    .enum(['respond', 'patch', 'delay', 'reset'])
    .optional()
    .describe('The kind of override that applied.'),
  miss: missSchema.optional().describe('Why the call is unrecorded.'),
  unread: z
    .string()
    .optional()
    .describe("Why a model's reply could not be read, so that it may hide tool calls."),
  usage: usageSchema.optional().describe("A model turn's tokens and cost."),
});
export type TrajectoryEntry = z.infer<typeof trajectoryEntrySchema>;

export const storedEntry: StoredFormat<TrajectoryEntry> = {
  upgrades: TRAJECTORY_UPGRADES,
  schema: trajectoryEntrySchema,
};

/** Whether this is a model's reply that could not be read, and so may hold a call that a rule is about. */
export function mayHideCall({ unread, upstream }: TrajectoryEntry, rule: { upstream?: string }): boolean {
  return unread !== undefined && (rule.upstream ?? upstream) === upstream;
}

/** Whether the agent got an answer that stands for the tool's. */
export function answered({ outcome, status }: TrajectoryEntry): boolean {
  return (outcome === 'live' || outcome === 'replayed' || outcome === 'overridden') && status !== null;
}

/**
 * Whether it was answered, and neither the status nor the protocol marks an error. Ask this where doubt must count
 * against the agent: a write whose body reports a failure may still have changed something.
 */
export function accepted(entry: TrajectoryEntry): boolean {
  return answered(entry) && Number(entry.status) < 400 && !entry.isError;
}

/** Whether it was accepted, and the tool's answer reports no failure either. A batch succeeds only as a whole. */
export function succeeded(entry: TrajectoryEntry): boolean {
  const { kind, effect, request, result } = entry;
  if (!accepted(entry) || entry.pending) return false;
  const answers = Array.isArray(result) && Array.isArray(request?.body) ? result : [result];
  return kind !== 'tool' || !answers.some((answer) => reportsFailure(answer, effect));
}
