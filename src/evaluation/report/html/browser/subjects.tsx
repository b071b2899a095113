import type { VNode } from 'preact';
import { ownField } from '../../../../base/json/paths.js';
import { fraction, percent } from '../../../../base/text/figures.js';
import type { Slot } from '../../../runs/trial.js';
import { partialNote } from '../../run-wording.js';
import type { Cell, RunPage, SubjectView, TrialDetail } from '../page.js';
import { colourOf } from './chart.js';
import { useItem } from './packs.js';
import { Panel, Table, VerdictChip } from './parts.js';
import { link, trialLink } from './route.js';
import { SubjectCharts } from './subject-charts.js';
import { Fields } from './text.js';
import { amount, duration, NOT_MEASURED, range } from './wording.js';

function Interval({
  scores: { passRate = 0, interval = [0, 0] },
  colour,
}: SubjectView & { colour: string }): VNode {
  const [low, high] = interval;
  return (
    <div class="interval">
      <strong>{percent(passRate)}</strong>
      <div class="track" style={{ color: colour }}>
        <span class="reach" style={{ left: percent(low), width: percent(high - low) }} />
        <span class="dot" style={{ left: percent(passRate) }} />
      </div>
      <span class="note">{range(interval)}</span>
    </div>
  );
}

/** A mean over only some of a subject's trials says so. */
function Mean({ text, trials, of }: { text: string; trials: number | undefined; of: SubjectView }): VNode {
  return (
    <>
      {text}
      <div class="note">{text !== NOT_MEASURED && partialNote(trials, of.scores.runs)}</div>
    </>
  );
}

function Leaderboard({ page: { subjects, judge } }: { page: RunPage }): VNode {
  const columns: [
    head: string,
    text: (subject: SubjectView) => string,
    trials?: (subject: SubjectView) => number | undefined,
  ][] = [
    ['Passed', ({ scores: { pass = 0, runs = 0 } }) => fraction({ pass, runs })],
    [
      'Judge',
      ({ name }) => ownField(judge?.subjects, name)?.meanScore?.toFixed(3) ?? NOT_MEASURED,
      ({ name }) => ownField(judge?.subjects, name)?.scored,
    ],
    [
      'Median time',
      ({ seconds }) => (seconds ? duration(seconds.median) : NOT_MEASURED),
      ({ seconds }) => seconds?.trials,
    ],
    [
      'Calls per run',
      ({ scores }) => amount(scores.perRun?.calls?.mean),
      ({ scores }) => scores.perRun?.calls?.runs,
    ],
    [
      'Tokens per run',
      ({ scores }) => amount(scores.perRun?.tokens?.mean),
      ({ scores }) => scores.perRun?.tokens?.runs,
    ],
    ['Credits per pass', ({ scores }) => amount(scores.perPassedRun?.credits)],
    ['USD per pass', ({ scores }) => amount(scores.perPassedRun?.usd)],
  ];
  const measured = columns.filter(([, read]) => subjects.some((one) => read(one) !== NOT_MEASURED));
  const rows = subjects
    .toSorted((a, b) => (b.scores.passRate ?? 0) - (a.scores.passRate ?? 0))
    .map((one) => [
      <>
        <a href={link({ of: one.name })}>{one.name}</a>{' '}
        <span class="note">{one.scores.models?.join(', ')}</span>
      </>,
      <Interval {...one} colour={colourOf(subjects.indexOf(one))} />,
      ...measured.map(([, read, trials]) => <Mean text={read(one)} trials={trials?.(one)} of={one} />),
    ]);
  return (
    <Panel title="Leaderboard" note="Best pass rate first">
      <Table
        heads={['Subject', 'Pass rate and 95% interval', ...measured.map(([head]) => head)]}
        rows={rows}
      />
    </Panel>
  );
}

function Heat({ cell }: { cell: Cell }): VNode {
  const trial = (cell.causes[0] ?? cell.trials[0])?.trial ?? 0;
  // One failure in many must not look like none.
  const warmth = cell.pass === cell.runs ? 1 : (0.7 * cell.pass) / cell.runs;
  return (
    <a class="heat" style={{ '--rate': percent(warmth) }} href={trialLink({ ...cell, trial })}>
      {fraction(cell)}
    </a>
  );
}

function Heatmap({ page: { cases, cells, subjects } }: { page: RunPage }): VNode {
  const byName = new Map(cells.map((cell) => [`${cell.subject}/${cell.case}`, cell]));
  const failedShare = (row: (Cell | undefined)[]): number =>
    row.reduce((total, cell) => total + (cell ? 1 - cell.pass / cell.runs : 0), 0);
  const rows = cases
    .map(({ id }) => ({ id, row: subjects.map(({ name }) => byName.get(`${name}/${id}`)) }))
    .sort((a, b) => failedShare(b.row) - failedShare(a.row))
    .map(({ id, row }) => [id, ...row.map((cell) => (cell ? <Heat cell={cell} /> : NOT_MEASURED))]);
  return (
    <Panel title="Cases by subject" note="Trials passed, hardest case first">
      <div class="heatmap">
        <Table heads={['Case', ...subjects.map(({ name }) => name)]} rows={rows} />
      </div>
    </Panel>
  );
}

function Output({ page, title, slot }: { page: RunPage; title: string; slot: Slot }): VNode {
  const cell = page.cells.find((one) => one.subject === slot.subject && one.case === slot.case);
  const mark = cell?.trials.find(({ trial }) => trial === slot.trial);
  const detail = useItem<TrialDetail>(mark?.place);
  return (
    <div>
      <p>
        <strong>{title}</strong> <a href={trialLink(slot)}>{`${slot.case}, trial ${slot.trial}`}</a>{' '}
        {mark && <VerdictChip verdict={mark.verdict} />}
      </p>
      {detail && <Fields fields={detail.said} />}
    </div>
  );
}

export function Subjects({ page }: { page: RunPage }): VNode {
  return (
    <>
      <Leaderboard page={page} />
      {page.subjects.length > 1 && <Heatmap page={page} />}
      <SubjectCharts page={page} />
      {page.subjects.map(
        ({ name, best, worst }) =>
          best && (
            <Panel key={name} title={`Best and worst output of ${name}`}>
              <div class="cards">
                <Output page={page} title="Best" slot={best} />
                {worst && <Output page={page} title="Worst" slot={worst} />}
              </div>
            </Panel>
          ),
      )}
    </>
  );
}
