import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../../base/files/atomic.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import type { Upgrade } from '../../base/files/stored-format.js';
import { formatField, versionAfter } from '../../base/files/stored-format.js';
import { hashJson } from '../../base/json/hash.js';
import { stringifyJson } from '../../base/json/value.js';
import { judgeResultSchema } from './judge-result.js';
import { judgeSummarySchema } from './judge-summary.js';

const FOLDER = 'judge/comparisons';
const COMPARISON_UPGRADES: readonly Upgrade[] = [];
export const COMPARISON_FORMAT = versionAfter(COMPARISON_UPGRADES);

/** Two judges on the same evidence. Differences are second minus first, over trials that both scored. */
const judgeComparisonSchema = z.object({
  format: formatField,
  first: judgeSummarySchema,
  second: judgeSummarySchema,
  paired: z.number(),
  meanDifference: z.number().nullable(),
  meanAbsoluteDifference: z.number().nullable(),
  dimensions: z.array(
    z.object({ name: z.string(), meanDifference: z.number(), meanAbsoluteDifference: z.number() }),
  ),
  /** Trials on which both gave a valid verdict, and not the same one. */
  disagreements: z.number(),
  trials: z.array(
    z.object({
      case: z.string(),
      subject: z.string(),
      trial: z.number(),
      difference: z.number().nullable(),
      disagree: z.boolean(),
      first: judgeResultSchema,
      second: judgeResultSchema,
    }),
  ),
});
export type JudgeComparison = z.infer<typeof judgeComparisonSchema>;

/** One file for each pair of judges; returns its path. */
export function writeJudgeComparison(runDir: string, comparison: JudgeComparison): string {
  const pair = [comparison.first, comparison.second].map(({ api, requestedModel }) => [api, requestedModel]);
  const file = join(runDir, FOLDER, `${hashJson(pair).slice(0, 12)}.json`);
  writeAtomically(file, `${stringifyJson(comparison, 2)}\n`);
  return file;
}

export function readJudgeComparisons(runDir: string): JudgeComparison[] {
  const folder = join(runDir, FOLDER);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
  return names
    .sort()
    .map((name) =>
      readStoredFile(join(folder, name), { upgrades: COMPARISON_UPGRADES, schema: judgeComparisonSchema }),
    );
}
