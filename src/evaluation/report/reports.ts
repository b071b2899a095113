import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeAtomically } from '../../base/files/atomic.js';
import { utcDay } from '../gate/health.js';
import { REPORT_FILES } from '../runs/format.js';
import type { GateReport } from '../runs/gate-report.js';
import { readResults } from '../runs/results.js';
import { readSummary } from '../runs/summary.js';
import { documentOf } from './html/document.js';
import { runPage } from './html/run-page.js';
import { junitReport } from './junit.js';
import { markdownReport } from './markdown.js';
import type { MissCause } from './miss-causes.js';
import { failingCases } from './outline.js';
import { summaryText } from './terminal.js';

/** A graded run's cases, failures and totals, for the terminal. */
export async function runText(
  dir: string,
  gate?: GateReport,
  misses: readonly MissCause[] = [],
): Promise<string> {
  const summary = readSummary(dir);
  return summaryText(summary, await failingCases(summary, readResults(dir)), gate, misses);
}

/** Writes every report into the run folder, and gives their paths. */
export async function writeReports(
  dir: string,
  gate: GateReport | undefined,
  misses: MissCause[],
): Promise<string[]> {
  const summary = readSummary(dir);
  const markdown = markdownReport(summary, await failingCases(summary, readResults(dir)), gate, misses);
  const reports = {
    [REPORT_FILES.markdown]: markdown,
    [REPORT_FILES.junit]: await junitReport(summary, readResults(dir), utcDay(new Date()), gate),
    [REPORT_FILES.html]: documentOf(await runPage(dir, gate, misses)),
  };
  for (const [name, text] of Object.entries(reports)) writeAtomically(join(dir, name), text);
  return Object.keys(reports).map((name) => join(dir, name));
}

/** On GitHub, the Markdown report is also the step's summary. */
export function addStepSummary(dir: string): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) appendFileSync(file, `${readFileSync(join(dir, REPORT_FILES.markdown), 'utf8')}\n`);
}
