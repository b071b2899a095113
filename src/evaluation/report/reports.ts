import { appendFileSync } from 'node:fs';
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
import { failingCases } from './outline.js';
import { summaryText } from './terminal.js';

/** A graded run's cases, failures and totals, for the terminal. */
export async function runText(dir: string, gate?: GateReport): Promise<string> {
  const summary = readSummary(dir);
  return summaryText(summary, await failingCases(summary, readResults(dir)), gate);
}

/** Writes every report into the run folder, and gives their paths. On GitHub the Markdown is also the step's summary. */
export async function writeReports(dir: string, gate: GateReport | undefined): Promise<string[]> {
  const summary = readSummary(dir);
  const markdown = markdownReport(summary, await failingCases(summary, readResults(dir)), gate);
  const reports = {
    [REPORT_FILES.markdown]: markdown,
    [REPORT_FILES.junit]: await junitReport(summary, readResults(dir), utcDay(new Date()), gate),
    [REPORT_FILES.html]: documentOf(await runPage(dir, gate)),
  };
  for (const [name, text] of Object.entries(reports)) writeAtomically(join(dir, name), text);
  if (process.env.GITHUB_STEP_SUMMARY) appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${markdown}\n`);
  return Object.keys(reports).map((name) => join(dir, name));
}
