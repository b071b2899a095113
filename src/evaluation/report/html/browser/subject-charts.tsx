import type { VNode } from 'preact';
import { ownField } from '../../../../base/json/paths.js';
import { partialNote } from '../../run-wording.js';
import type { RunPage, SubjectView } from '../page.js';
import { type ChartProps, Plot } from './chart.js';
import { Panel } from './parts.js';
import { kindName, measureName, SCALE_UNIT, shareOfScale } from './wording.js';

type Titled = ChartProps & { title: string; note?: string };
type Reading = (subject: SubjectView, label: string) => number | undefined;

/** A series for each subject, so that a subject has one colour throughout. */
function bySubject(
  subjects: SubjectView[],
  labels: string[],
  read: Reading,
): Pick<ChartProps, 'labels' | 'series'> {
  const rounded = (value: number | undefined): number | null =>
    value === undefined ? null : Number(value.toPrecision(4));
  return {
    labels,
    series: subjects.map((one) => ({
      name: one.name,
      values: labels.map((label) => rounded(read(one, label))),
    })),
  };
}

function scaled(value: number | undefined, by: number): number | undefined {
  return value === undefined ? undefined : value * by;
}

/** Names the subjects whose figure is over only some of their trials. */
function partialNotes(
  subjects: SubjectView[],
  trialsOf: (subject: SubjectView) => number | undefined,
): string {
  const notes = subjects.flatMap((one) => {
    const note = partialNote(trialsOf(one) || undefined, one.scores.runs);
    return note ? `${subjects.length > 1 ? one.name : ''}${note}` : [];
  });
  return notes.join(', ');
}

function chartsOf({ subjects, judge }: RunPage): Titled[] {
  const union = (namesOf: (one: SubjectView) => string[]): string[] => [
    ...new Set(subjects.flatMap(namesOf)),
  ];
  const bars = (title: string, unit: string, labels: string[], read: Reading): Titled => ({
    title,
    unit,
    type: 'bar',
    ...bySubject(subjects, labels, read),
  });
  const kinds = union(({ failures }) => failures.map(([kind]) => kindName(kind)));
  const dimensions = [...new Set(judge?.dimensions.map(({ name }) => name))];
  const rubric = bars('Rubric dimensions', SCALE_UNIT, dimensions, ({ name }, label) =>
    shareOfScale(ownField(judge?.subjects, name), label),
  );
  const ks = union(({ scores }) => Object.keys(scores.passHatK ?? {})).map((k) => `k=${k}`);
  const repeats = bars('Reliability', '% chance that all k pass', ks.length > 1 ? ks : [], ({ scores }, k) =>
    scaled(scores.passHatK?.[k.slice(2)], 100),
  );
  const costs = (['tokens', 'credits', 'usd'] as const).map((measure) => {
    const name = measureName(measure);
    const chart = bars(name, name, ['per run', 'per passed run'], ({ scores }, label) =>
      label === 'per run' ? scores.perRun?.[measure]?.mean : scores.perPassedRun?.[measure],
    );
    return { ...chart, note: partialNotes(subjects, ({ scores }) => scores.perRun?.[measure]?.runs) };
  });
  return [
    bars(
      'Failure kinds',
      'trials',
      kinds,
      ({ failures }, label) => failures.find(([kind]) => kindName(kind) === label)?.[1] ?? 0,
    ),
    { ...repeats, type: 'line', max: 100 },
    {
      ...rubric,
      max: 100,
      note: partialNotes(subjects, ({ name }) => ownField(judge?.subjects, name)?.scored),
    },
    {
      ...bars('Latency', 'seconds', ['median', '95th percentile'], ({ seconds }, label) =>
        label === 'median' ? seconds?.median : seconds?.p95,
      ),
      note: partialNotes(subjects, ({ seconds }) => seconds?.trials),
    },
    ...costs,
  ];
}

/** A chart of something that was not measured is left out. */
export function SubjectCharts({ page }: { page: RunPage }): VNode {
  const charts = chartsOf(page).filter(({ series }) => series.some(({ values }) => values.some(Boolean)));
  return (
    <div class="cards">
      {charts.map(({ title, note, ...chart }) => (
        <Panel key={title} title={title} note={note}>
          <Plot {...chart} />
        </Panel>
      ))}
    </div>
  );
}
