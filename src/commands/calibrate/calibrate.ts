import { displayPath } from '../../base/files/display-path.js';
import { plural } from '../../base/text/figures.js';
import type { GradeOptions } from '../../evaluation/grader/grade.js';
import type { Evidence } from '../../evaluation/grader/judges/evidence.js';
import {
  type GradedTrial,
  gradedTrials,
  refreshLeniency,
} from '../../evaluation/grader/judges/graded-trials.js';
import { type Reference, type References, referenceTo } from '../../evaluation/grader/judges/references.js';
import { leniencyLine } from '../../evaluation/report/judge-text.js';
import type { Project } from '../../project/config/project.js';
import { labelsOf } from '../../project/config/rubric.js';
import { Prompter } from './prompter.js';
import { dimensionStep, questionStep, recordLines, type Step, stepLines } from './screens.js';

export interface CalibrateOptions extends GradeOptions {
  count: number;
  /** Who grades. */
  grader?: string;
  report?: boolean;
}

type Stop = 'skip' | 'quit';
type Grades = Pick<Reference, 'scores' | 'answers'>;

/** Distinct outputs that this person has not graded, taken in turn from every case and subject. */
async function pickOutputs(
  trials: AsyncIterable<GradedTrial>,
  references: References,
  { count, grader }: CalibrateOptions,
): Promise<GradedTrial[]> {
  const seen = new Set<string>();
  const takenFrom = new Map<string, number>();
  const picked: { trial: GradedTrial; round: number }[] = [];
  for await (const trial of trials) {
    const { case: id, subject } = trial.result;
    const round = takenFrom.get(`${subject}/${id}`) ?? 0;
    if (round === count) continue;
    const hashes = { ...trial.evidence().hashes, rubric: trial.rubric.hash };
    const isGraded = references
      .matching(id, hashes)
      .some((one) => one.graded_by === 'human' && one.grader === grader);
    if (isGraded || seen.has(`${id}/${hashes.evidence}`)) continue;
    seen.add(`${id}/${hashes.evidence}`);
    takenFrom.set(`${subject}/${id}`, round + 1);
    picked.push({ trial, round });
  }
  const inTurn = picked.sort((a, b) => a.round - b.round);
  return inTurn.slice(0, count).map(({ trial }) => trial);
}

/** The number that the person picks, from 1. */
async function askStep(prompter: Prompter, step: Step, evidence: Evidence): Promise<number | Stop> {
  const numbers = step.options.map((_, at) => String(at + 1));
  for (;;) {
    prompter.show(stepLines(step));
    const prompt = `Your grade (1-${numbers.length}; e: all evidence, s: skip this output, q: quit)?`;
    const typed = await prompter.pick(prompt, [...numbers, 'e', 's', 'q']);
    if (typed === undefined || typed === 'q') return 'quit';
    if (typed === 's') return 'skip';
    if (typed !== 'e') return Number(typed);
    prompter.show(recordLines(evidence.record, true));
  }
}

async function askGrades(
  prompter: Prompter,
  { rubric }: GradedTrial,
  evidence: Evidence,
): Promise<Grades | Stop> {
  const grades: Grades = { scores: {}, answers: {} };
  for (const dimension of rubric.rubric.dimensions) {
    const picked = await askStep(prompter, dimensionStep(dimension), evidence);
    if (typeof picked === 'string') return picked;
    grades.scores[dimension.name] = picked;
  }
  for (const question of rubric.rubric.questions) {
    const picked = await askStep(prompter, questionStep(question), evidence);
    if (typeof picked === 'string') return picked;
    grades.answers[question.name] = labelsOf(question)[picked - 1] as string;
  }
  return grades;
}

/** Each output is saved as soon as it is wholly graded. Returns how many were. */
async function walk(
  prompter: Prompter,
  outputs: GradedTrial[],
  references: References,
  grader?: string,
): Promise<number> {
  let saved = 0;
  for (const [at, trial] of outputs.entries()) {
    const evidence = trial.evidence();
    const id = trial.result.case;
    prompter.show([
      '',
      `Output ${at + 1} of ${outputs.length}: ${id}`,
      ...recordLines(evidence.record, false),
    ]);
    const grades = await askGrades(prompter, trial, evidence);
    if (grades === 'quit') break;
    if (grades === 'skip') continue;
    const hashes = { ...evidence.hashes, rubric: trial.rubric.hash };
    references.add([{ ...referenceTo(id, hashes), graded_by: 'human', grader, ...grades }]);
    saved++;
  }
  return saved;
}

/** Returns the lines to print at the end. The judge's grades are not shown before then. */
export async function calibrate(project: Project, dir: string, options: CalibrateOptions): Promise<string[]> {
  const { brief, trials } = gradedTrials(project, dir, options);
  const { references } = brief;
  const lines: string[] = [];
  if (!options.report) {
    const outputs = await pickOutputs(trials, references, options);
    if (outputs.length === 0) lines.push('No output is left to grade in this run.');
    else {
      const prompter = new Prompter();
      const saved = await walk(prompter, outputs, references, options.grader).finally(() => prompter.close());
      lines.push('', `Saved ${plural(saved, 'reference')} to ${displayPath(references.file)}.`);
    }
  }
  const judge = await refreshLeniency(dir, references);
  if (!judge)
    return [...lines, 'This run was graded without a judge. Grade it with one to see its leniency.'];
  if (judge.leniency.length === 0)
    return [...lines, 'No reference matches an output that the judge scored by this rubric.'];
  return [...lines, ...judge.leniency.map(leniencyLine)];
}
