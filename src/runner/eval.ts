import type { Project } from '../config/project.js';
import { EXIT_FINDING } from '../errors.js';
import { displayPath } from '../files/text.js';
import { type GradeOptions, gradeRun } from '../grader/grade.js';
import { requireJudgeReady } from '../grader/judges/preflight.js';
import { someOf } from '../report/figures.js';
import { runText, writeReports } from '../report/reports.js';
import { gateText } from '../report/terminal.js';
import { say } from '../report/terminal-text.js';
import type { GateReport } from '../runs/gate-report.js';
import { findBaseline, type GateOptions, gateRun } from '../runs/gating.js';
import { readSummary } from '../runs/summary.js';
import type { RunOptions } from './options.js';
import { type Ran, readySuite, runSuite, topUp } from './run.js';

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
  const suite = await readySuite(project, options.run);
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
      const files = await writeReports(dir, report);
      const text = options.json
        ? `${JSON.stringify(report, null, 2)}\n`
        : `${await runText(dir)}\n${gateText(report)}`;
      process.stdout.write(text);
      say(`reports: ${files.map(displayPath).join(', ')}`);
      return report.verdict === 'pass' ? exitCode : EXIT_FINDING;
    }
    const cases = [...new Set(report.topUp.map((line) => line.case))];
    say(`a rule of the gate tripped; to rule out chance, topping up ${someOf(cases)}`);
    ran = await topUp(suite, dir, report.topUp);
    exitCode ||= ran.outcome.exitCode;
  }
  return ran.outcome.exitCode;
}
