import { ToolreelError } from '../../../base/errors.js';
import { displayPath } from '../../../base/files/display-path.js';
import { ownField } from '../../../base/json/paths.js';
import { withoutGeneralRemedies } from '../../gate/miss-advice.js';
import type { GateReport } from '../../runs/gate-report.js';
import { type JudgeComparison, readJudgeComparisons } from '../../runs/judge-comparison.js';
import type { JudgeResult } from '../../runs/judge-result.js';
import { readKeptRubrics } from '../../runs/judge-rubrics.js';
import { readResults, type TrialResult } from '../../runs/results.js';
import { readRun } from '../../runs/run.js';
import { readSummary, type Scores } from '../../runs/summary.js';
import type { Slot } from '../../runs/trial.js';
import type { MissCause } from '../miss-causes.js';
import { caseRedactor, caseViews } from './case-views.js';
import { causesOf, mergeCauses } from './causes.js';
import type { PackedPage } from './document.js';
import { Packs } from './packs.js';
import type { Cell, ComparisonView, JudgedTwice, PackPlace } from './page.js';
import { RuleExamples } from './rule-examples.js';
import { SubjectTally } from './subject-tally.js';
import { type TrialSource, trialDetail } from './trial-detail.js';

/** No folder name holds a slash. */
function cellKey(slot: { subject: string; case: string }): string {
  return `${slot.subject}/${slot.case}`;
}

function comparisonView({ trials, ...comparison }: JudgeComparison, packs: Packs): ComparisonView {
  const judged = trials.map(
    ({ first, second, difference: _difference, ...row }): JudgedTwice => ({
      ...row,
      first: { verdict: first.verdict, score: first.score },
      second: { verdict: second.verdict, score: second.score },
      place: packs.add([first, second]),
    }),
  );
  return { ...comparison, place: packs.add(judged) };
}

function slotKey(slot: Slot): string {
  return `${cellKey(slot)}/${slot.trial}`;
}

/** For each trial, what every judge of the comparisons made of it. */
function opinionsIn(comparisons: readonly JudgeComparison[]): Map<string, JudgeResult[]> {
  const opinions = new Map<string, JudgeResult[]>();
  for (const row of comparisons.flatMap(({ trials }) => trials))
    opinions.set(slotKey(row), [...(opinions.get(slotKey(row)) ?? []), row.first, row.second]);
  return opinions;
}

/** Each judge once, and not the one whose grade is the trial's. */
function otherJudges({ judge }: TrialResult, opinions: readonly JudgeResult[] = []): JudgeResult[] {
  const nameOf = (one: JudgeResult | null): string => `${one?.api} ${one?.requestedModel}`;
  const others = new Map(opinions.map((one) => [nameOf(one), one]));
  others.delete(nameOf(judge));
  return [...others.values()];
}

function totalsOf({ cases: _cases, ...totals }: Scores): Omit<Scores, 'cases'> {
  return totals;
}

function addTrial(cell: Cell, tally: SubjectTally | undefined, result: TrialResult, place: PackPlace): void {
  const { trial, verdict } = result;
  const causes = causesOf(result);
  const kinds = [...new Set(causes.map(({ kind }) => kind))];
  cell.runs++;
  if (verdict === 'pass') cell.pass++;
  cell.trials.push({ trial, verdict, kinds: kinds.length > 0 ? kinds : undefined, place });
  mergeCauses(cell.causes, causes);
  tally?.add(result, kinds);
}

/** One pass over the results; only the packs, which are compressed, grow with the trajectories. */
async function readCells(
  source: TrialSource,
  tallies: Map<string, SubjectTally>,
  packs: Packs,
  examples: RuleExamples | undefined,
  opinions: Map<string, JudgeResult[]>,
): Promise<Cell[]> {
  const { dir, run } = source;
  const cases = new Map(run.grading.cases.map((one) => [one.id, one]));
  const cells = new Map<string, Cell>();
  for await (const result of readResults(dir)) {
    const { subject, case: id, verdict } = result;
    const one = cases.get(id);
    if (!one) {
      throw new ToolreelError(
        'run_unusable',
        `${displayPath(dir)}: its results name the case "${id}", which the run does not have`,
        'Grade it again with "toolreel grade".',
      );
    }
    const cell = cells.get(cellKey(result)) ?? {
      subject,
      case: id,
      pass: 0,
      runs: 0,
      trials: [],
      causes: [],
    };
    cells.set(cellKey(result), cell);
    const shower = packs.shower(verdict === 'pass' ? 'passed' : 'failed');
    const detail = {
      ...trialDetail(source, one, result, shower),
      otherJudges: otherJudges(result, opinions.get(slotKey(result))),
    };
    examples?.add(result, detail.calls);
    addTrial(cell, tallies.get(subject), result, packs.add(detail));
  }
  return [...cells.values()];
}

export async function runPage(
  dir: string,
  gate: GateReport | undefined,
  misses: MissCause[],
): Promise<PackedPage> {
  const run = readRun(dir);
  const summary = readSummary(dir);
  const { subjects, judge, hashes, suite: _suite, run: _run, ...scores } = summary;
  const packs = new Packs();
  const cases = caseViews(run, summary, packs);
  const tallies = new Map(run.subjects.map(({ name }) => [name, new SubjectTally()]));
  const pricesHeld = hashes?.prices === run.grading.hashes.prices;
  const examples = gate && new RuleExamples(withoutGeneralRemedies(gate));
  const comparisons = readJudgeComparisons(dir);
  const judges = [judge ?? [], ...comparisons.map(({ first, second }) => [first, second])].flat();
  const cells = await readCells(
    { dir, run, pricesHeld, redact: caseRedactor(run) },
    tallies,
    packs,
    examples,
    opinionsIn(comparisons),
  );
  const before = new Map(gate?.before?.map((line) => [cellKey(line), { pass: line.pass, runs: line.runs }]));
  const { id, mode, startedAt, git, stopped, toolreel } = run;
  return {
    packs,
    page: {
      kind: 'run',
      title: `Run ${id}`,
      run: { id, mode, startedAt, git, stopped, toolreel },
      gate: examples?.view,
      misses,
      scores: totalsOf(scores),
      cases,
      cells: cells.map((cell) => ({ ...cell, before: before.get(cellKey(cell)) })),
      subjects: [...tallies].map(([name, tally]) => ({
        name,
        scores: totalsOf(ownField(subjects, name) ?? { cases: {} }),
        ...tally.view(),
      })),
      judge: judge ?? undefined,
      comparisons: comparisons.map((comparison) => comparisonView(comparison, packs)),
      rubrics: readKeptRubrics(
        dir,
        judges.flatMap(({ rubrics }) => rubrics),
      ),
    },
  };
}
