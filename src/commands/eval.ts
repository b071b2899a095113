import { EXIT_FINDING } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { truncatedList } from '../base/text/figures.js';
import { say } from '../base/text/terminal.js';
import { withoutGeneralRemedies } from '../evaluation/gate/miss-advice.js';
import { findBaseline, type GateOptions, gateRun } from '../evaluation/gating.js';
import { type GradeOptions, gradeRun } from '../evaluation/grader/grade.js';
import { requireJudgeReady } from '../evaluation/grader/judges/preflight.js';
import { addStepSummary, runText, writeReports } from '../evaluation/report/reports.js';
import { gateText } from '../evaluation/report/terminal.js';
import type { GateReport } from '../evaluation/runs/gate-report.js';
import { readSummary } from '../evaluation/runs/summary.js';
import type { Project } from '../project/config/project.js';
import type { RunOptions } from '../runner/options.js';
import { type Ran, readyRun, runSuite, topUp } from '../runner/run.js';
import { missesOfRun } from './tune/run-misses.js';

export interface EvalOptions {
  run: RunOptions;
  grade: GradeOptions;
  gate: GateOptions;
  json?: boolean;
}

/** More trials cannot mend a run that is unfinished, and a top-up never calls live tools. */
function asksForMore(report: GateReport, { run, outcome }: Ran): boolean {
  const planned = new Map(run.plan.map((line) => [`${line.subject}/${line.case}`, line.trials]));
  const adds = report.topUp.some(
    (line) => line.trials > (planned.get(`${line.subject}/${line.case}`) ?? Infinity),
  );
  return adds && run.mode === 'replay' && !run.shard && !outcome.stopped;
}

/** Runs, grades, tops up what the gate wants confirmed, and reports. Gives the exit code. */
export async function evaluate(project: Project, options: EvalOptions): Promise<number> {
  const suite = await readyRun(project, { ...options.run, isReportNext: !options.json });
  await requireJudgeReady(project, suite.selected, options.grade);
  // A baseline that cannot be read is better known before the trials than after them.
  const baseline = findBaseline(project, options.gate);
  if (baseline) readSummary(baseline);

  let ran = await runSuite(suite);
  let { exitCode } = ran.outcome;
  for (let grade = options.grade; !ran.outcome.signal; grade = { ...grade, judgeAgain: false }) {
    const { dir, run } = ran;
    await gradeRun(project, dir, grade, suite.allowance);
    const report = gateRun(project, dir, { ...options.gate, selection: run.selection });
    if (!asksForMore(report, ran)) {
      const misses = await missesOfRun(project, dir);
      const files = await writeReports(dir, report, misses);
      addStepSummary(dir);
      const text = options.json
        ? `${JSON.stringify(report, null, 2)}\n`
        : `${await runText(dir, report, misses)}\n${gateText(withoutGeneralRemedies(report))}`;
      process.stdout.write(text);
      say(`reports: ${files.map(displayPath).join(', ')}`);
      return report.verdict === 'pass' ? exitCode : EXIT_FINDING;
    }
    const cases = [...new Set(report.topUp.map((line) => line.case))];
    say(`a rule of the gate tripped, perhaps by chance; topping up ${truncatedList(cases)}`);
    ran = await topUp(suite, dir, report.topUp);
    exitCode ||= ran.outcome.exitCode;
  }
  return ran.outcome.exitCode;
}
