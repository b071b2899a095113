import type { VNode } from 'preact';
import { plural } from '../../../../base/text/figures.js';
import type { JudgeResult } from '../../../runs/judge-result.js';
import type { JudgeSummary } from '../../../runs/judge-summary.js';
import { nameOf, signed } from '../../judge-text.js';
import type { ComparisonView, JudgedTwice, RunPage } from '../page.js';
import { Plot } from './chart.js';
import { JudgeCard } from './judge-card.js';
import { useItem } from './packs.js';
import { Chip, Fold, Panel, Stats, Table, useFirst, VerdictChip } from './parts.js';
import { trialLink } from './route.js';
import { amount, duration, NOT_MEASURED, SCALE_UNIT, shareOfScale } from './wording.js';

function shown(value: number | null, format: (value: number) => string = (one) => one.toFixed(3)): string {
  return value === null ? NOT_MEASURED : format(value);
}

function JudgeTable({ judges }: { judges: JudgeSummary[] }): VNode {
  const rows = judges.map((judge) => [
    nameOf(judge),
    `${judge.scored} of ${judge.judged}`,
    judge.verdicts.pass,
    judge.verdicts.review_needed,
    judge.verdicts.fail,
    shown(judge.meanScore),
    shown(judge.meanLatencyMs, (ms) => duration(ms / 1000)),
    amount(judge.usd),
  ]);
  const problems = judges.flatMap((judge) => judge.problems);
  return (
    <>
      <Table
        heads={['Judge', 'Scored', 'Pass', 'Review', 'Fail', 'Mean score', 'Time per request', 'USD in all']}
        rows={rows}
      />
      {problems.map(({ reason, trials }) => (
        <p class="warning">{`${plural(trials, 'trial')} incomplete: ${reason}`}</p>
      ))}
    </>
  );
}

/** A figure never stands without who made the references. */
function Leniency({ judges }: { judges: JudgeSummary[] }): VNode {
  const rows = judges.flatMap((judge) => {
    const subjects = Object.entries(judge.subjects);
    const groups = [['', judge] as const, ...(subjects.length > 1 ? subjects : [])];
    return groups.flatMap(([subject, { leniency }]) =>
      leniency.map((one) => [
        `${nameOf(judge)}${subject && `, on ${subject}`}`,
        <Chip tone={one.directional ? 'confirm' : 'pass'}>{one.label}</Chip>,
        one.pairs,
        shown(one.leniency, signed),
        shown(one.meanAbsoluteError),
        one.questions.asked > 0 ? `${one.questions.agreed} of ${one.questions.asked}` : NOT_MEASURED,
        one.reading,
      ]),
    );
  });
  if (rows.length === 0)
    return <p class="note">No reference grades yet: "toolreel calibrate" collects them.</p>;
  return (
    <Table
      heads={['Judge', 'References', 'Pairs', 'Leniency', 'Mean error', 'Same answer', 'Reading']}
      rows={rows}
    />
  );
}

function Dimensions({ judges }: { judges: JudgeSummary[] }): VNode | null {
  const labels = [...new Set(judges.flatMap(({ dimensions }) => dimensions.map(({ name }) => name)))];
  const series = judges.map((judge) => ({
    name: nameOf(judge),
    values: labels.map((label) => shareOfScale(judge, label) ?? null),
  }));
  return labels.length > 0 ? (
    <Plot type="bar" unit={SCALE_UNIT} labels={labels} series={series} max={100} />
  ) : null;
}

function Opinions({ row, page }: { row: JudgedTwice; page: RunPage }): VNode {
  const results = useItem<JudgeResult[]>(row.place);
  return (
    <div class="opinions">
      {results?.map((judge, at) => (
        <JudgeCard title={at === 0 ? 'First judge' : 'Second judge'} judge={judge} rubrics={page.rubrics} />
      ))}
    </div>
  );
}

function JudgedTrials({ rows, page }: { rows: JudgedTwice[]; page: RunPage }): VNode {
  const [first, more] = useFirst(rows, 10);
  return (
    <div>
      <ul class="rows">
        {first.map((row, at) => (
          <li data-row>
            <div class="spread">
              <a class="grow" href={trialLink(row)}>{`${row.subject} / ${row.case}, trial ${row.trial}`}</a>
              {[row.first, row.second].map(({ verdict, score }) => (
                <span>
                  {shown(score)} <VerdictChip verdict={verdict} />
                </span>
              ))}
            </div>
            <Fold summary="Both judges' reasons" open={at === 0 && row.disagree}>
              <Opinions row={row} page={page} />
            </Fold>
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

function Comparison({ comparison, page }: { comparison: ComparisonView; page: RunPage }): VNode {
  const { first, second, paired, disagreements, meanDifference, meanAbsoluteDifference } = comparison;
  const trials = useItem<JudgedTwice[]>(comparison.place) ?? [];
  const differing = trials.filter(({ disagree }) => disagree);
  const others = trials.filter(({ disagree }) => !disagree);
  return (
    <Panel
      title={`${first.requestedModel} against ${second.requestedModel}`}
      note="Two judges on the same evidence"
    >
      <Stats
        items={[
          ['Verdicts differ', `${disagreements} of ${paired}`],
          ['Second minus first', shown(meanDifference, signed)],
          ['Mean distance', shown(meanAbsoluteDifference)],
        ]}
      />
      <JudgeTable judges={[first, second]} />
      <Dimensions judges={[first, second]} />
      {differing.length > 0 && [<h3>Where they differ</h3>, <JudgedTrials rows={differing} page={page} />]}
      {others.length > 0 && (
        <Fold summary={plural(others.length, 'other trial')}>
          <JudgedTrials rows={others} page={page} />
        </Fold>
      )}
      {first.leniency.length + second.leniency.length > 0 && <Leniency judges={[first, second]} />}
    </Panel>
  );
}

export function Judges({ page }: { page: RunPage }): VNode {
  const { judge, comparisons } = page;
  return (
    <>
      {judge && (
        <>
          <Panel title="The run's judge" note="Its time and cost are apart from the agent's">
            <JudgeTable judges={[judge]} />
            <Dimensions judges={[judge]} />
          </Panel>
          <Panel title="Leniency" note="The judge minus the reference grades: positive is generous">
            <Leniency judges={[judge]} />
          </Panel>
        </>
      )}
      {comparisons.map((comparison) => (
        <Comparison comparison={comparison} page={page} />
      ))}
    </>
  );
}
