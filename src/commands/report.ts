import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { explain } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { say } from '../base/text/terminal.js';
import { type GateOptions, gateForReport } from '../evaluation/gating.js';
import { addStepSummary, writeReports } from '../evaluation/report/reports.js';
import { REPORT_FILES } from '../evaluation/runs/format.js';
import { readGateReport } from '../evaluation/runs/gate-report.js';
import type { Project } from '../project/config/project.js';
import { missesOfRun } from './tune/run-misses.js';

export async function report(project: Project, dir: string, options: GateOptions): Promise<void> {
  const gate = gateForReport(project, dir, options);
  const files = await writeReports(dir, gate, await missesOfRun(project, dir));
  addStepSummary(dir);
  for (const file of files) process.stdout.write(`${displayPath(file)}\n`);
}

/** Writes a run's reports again, if it has any. None is better than one that says what no longer holds. */
export async function refreshReports(project: Project, dir: string): Promise<void> {
  const files = Object.values(REPORT_FILES).map((name) => join(dir, name));
  if (!files.some((file) => existsSync(file))) return;
  try {
    await writeReports(dir, readGateReport(dir), await missesOfRun(project, dir));
    say(`reports: ${files.map(displayPath).join(', ')}`);
  } catch (error) {
    for (const file of files) rmSync(file, { force: true });
    say(
      `the run's reports were outdated and are removed, as they cannot be written again: ${explain(error)}`,
    );
  }
}
