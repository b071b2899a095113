import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomically } from '../../base/files/atomic.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import { formatField, type Upgrade, versionAfter } from '../../base/files/stored-format.js';
import { stringifyJson } from '../../base/json/value.js';
import { type Rubric, rubricSchema } from '../../project/config/rubric.js';

// A run keeps each rubric that it was judged by, since the project's may have changed by the time of a report.

const RUBRIC_UPGRADES: readonly Upgrade[] = [];
const keptRubricSchema = z.object({ format: formatField, rubric: rubricSchema });

function rubricFile(runDir: string, hash: string): string {
  return join(runDir, 'judge/rubrics', `${encodeURIComponent(hash)}.json`);
}

export function keepRubric(runDir: string, hash: string, rubric: Rubric): void {
  const kept = { format: versionAfter(RUBRIC_UPGRADES), rubric };
  writeAtomically(rubricFile(runDir, hash), `${stringifyJson(kept, 2)}\n`);
}

/** By hash. A run that Toolreel 0.1.0 graded has none. */
export function readKeptRubrics(runDir: string, hashes: readonly string[]): Record<string, Rubric> {
  const format = { upgrades: RUBRIC_UPGRADES, schema: keptRubricSchema };
  const kept = [...new Set(hashes)].filter((hash) => existsSync(rubricFile(runDir, hash)));
  return Object.fromEntries(
    kept.map((hash) => [hash, readStoredFile(rubricFile(runDir, hash), format).rubric]),
  );
}
