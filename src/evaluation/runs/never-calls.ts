import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parseStored } from '../../base/files/stored-format.js';
import { readBytes } from '../../base/files/text.js';
import { ownField } from '../../base/json/paths.js';
import { RESULTS_FILE, runFileFormat, SUMMARY_FILE } from './format.js';
import { resultSchema, type TrialResult } from './results.js';
import type { Summary } from './summary.js';

const FAILED_NEVER = '"name":"never","passed":false';

/** Only these rows are parsed, so a large run costs one search of its bytes. */
function* resultsWithNeverCalls(file: string): Generator<TrialResult> {
  const bytes = readBytes(file);
  for (let at = bytes.indexOf(FAILED_NEVER); at !== -1; at = bytes.indexOf(FAILED_NEVER, at)) {
    const start = bytes.lastIndexOf('\n', at) + 1;
    at = bytes.indexOf('\n', at) + 1 || bytes.length;
    yield parseStored(file, bytes.toString('utf8', start, at), runFileFormat('result', resultSchema));
  }
}

/**
 * Toolreel 0.1.0 left calls under `never` out of a summary's violations. The results beside the summary
 * still show them, so they are added here. `path` is the run folder or the summary's file.
 */
export function countNeverCalls(summary: Summary, path: string): void {
  const file = join(basename(path) === SUMMARY_FILE ? dirname(path) : path, RESULTS_FILE);
  const hasFailures = Object.values(summary.cases).some(({ pass, runs }) => pass < runs);
  if (!summary.run || !hasFailures || !existsSync(file)) return;
  for (const result of resultsWithNeverCalls(file)) {
    const calls = new Set(result.checks.flatMap(({ name, seq = [] }) => (name === 'never' ? seq : [])));
    const uncounted = Math.max(0, calls.size - result.policy_violations);
    for (const scores of [summary, ownField(summary.subjects, result.subject)]) {
      for (const totals of [scores, ownField(scores?.cases, result.case)]) {
        if (totals) totals.policyViolations = (totals.policyViolations ?? 0) + uncounted;
      }
    }
  }
}
