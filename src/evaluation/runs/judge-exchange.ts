import { existsSync } from 'node:fs';
import * as z from 'zod';
import { writeAtomically } from '../../base/files/atomic.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import type { Upgrade } from '../../base/files/stored-format.js';
import { formatField, versionAfter } from '../../base/files/stored-format.js';
import { stringifyJson } from '../../base/json/value.js';
import { jsonObject } from '../../project/config/fields.js';
import { judgeCostSchema } from './judge-result.js';

const EXCHANGE_UPGRADES: readonly Upgrade[] = [];
export const EXCHANGE_FORMAT = versionAfter(EXCHANGE_UPGRADES);

const judgeReplySchema = z.object({
  /** Null when no answer came; `body` then says why. */
  status: z.number().nullable(),
  requestId: z.string().nullable(),
  body: z.string(),
  latencyMs: z.number(),
});
export type JudgeReply = z.infer<typeof judgeReplySchema>;

/** One request to a judge, without its headers, and the raw reply to each attempt. */
const judgeExchangeSchema = z.object({
  format: formatField,
  requestedModel: z.string(),
  resolvedModel: z.string().nullable(),
  cost: judgeCostSchema,
  request: z.object({ url: z.string(), body: jsonObject }),
  replies: z.array(judgeReplySchema).min(1),
});
export type JudgeExchange = z.infer<typeof judgeExchangeSchema>;

/** Where an exchange lives, relative to a run folder or the data folder. */
export function exchangePath(requestHash: string): string {
  return `judge/exchanges/${requestHash.slice(0, 32)}.json`;
}

export function readExchange(file: string): JudgeExchange | undefined {
  return existsSync(file)
    ? readStoredFile(file, { upgrades: EXCHANGE_UPGRADES, schema: judgeExchangeSchema })
    : undefined;
}

export function writeExchange(file: string, exchange: JudgeExchange): void {
  writeAtomically(file, `${stringifyJson(exchange, 2)}\n`);
}
