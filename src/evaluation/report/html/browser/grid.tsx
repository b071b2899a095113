import type { VNode } from 'preact';
import { fraction, plural } from '../../../../base/text/figures.js';
import type { Cell, RunPage, TrialMark } from '../page.js';
import { Chip, Panel, useFirst } from './parts.js';
import { amendRoute, type PageRoute, trialLink } from './route.js';
import type { Matches } from './search.js';
import { SearchBox } from './search-box.js';
import { PartialSearchNote } from './timeline-bar.js';
import { kindName, VERDICT_LOOKS } from './wording.js';

const FIRST_ROWS = 40;
const FIRST_MARKS = 60;

/** For a row that has no room for all: the open trial, one of each verdict, the failures, and then the rest. */
function mostTellingFirst(trials: TrialMark[], current: number | undefined): TrialMark[] {
  const firsts = new Set(new Map(trials.toReversed().map((mark) => [mark.verdict, mark])).values());
  const rank = (mark: TrialMark): number =>
    [mark.trial === current, firsts.has(mark), mark.verdict !== 'pass', true].indexOf(true);
  return trials.toSorted((a, b) => rank(a) - rank(b));
}

/** A square for each trial. The row is one tab stop; arrow keys move within it. */
export function Marks({ cell, route, current }: { cell: Cell; route: PageRoute; current?: number }): VNode {
  const [telling, more] = useFirst(mostTellingFirst(cell.trials, current), FIRST_MARKS);
  const shown = telling.toSorted((a, b) => a.trial - b.trial);
  return (
    <div class="marks" data-row>
      {shown.map(({ trial, verdict, kinds }, at) => {
        const { sign, word, tone } = VERDICT_LOOKS[verdict];
        const label = `${cell.case}, trial ${trial}: ${word}${kinds ? ` (${kinds.map(kindName).join(', ')})` : ''}`;
        return (
          <a
            key={trial}
            class={`mark ${tone}`}
            href={trialLink({ ...cell, trial }, route)}
            title={label}
            aria-label={label}
            aria-current={trial === current}
            tabIndex={at === 0 ? 0 : -1}
          >
            {sign}
          </a>
        );
      })}
      {more}
    </div>
  );
}

function Row({ page, cell, route }: { page: RunPage; cell: Cell; route: PageRoute }): VNode {
  const { before, causes, pass, runs } = cell;
  const labels = page.cases.find(({ id }) => id === cell.case)?.labels ?? [];
  const fell = before && pass / runs < before.pass / before.runs;
  return (
    <li class="case">
      <div class="case-name">
        <strong>{cell.case}</strong>
        {page.subjects.length > 1 && <Chip>{cell.subject}</Chip>}
        <span class="note">{labels.join(' · ')}</span>
      </div>
      <Marks cell={cell} route={route} />
      <div class="rate">
        <strong class={fell ? 'block' : undefined}>{fraction(cell)}</strong>
        {before && <span class="note">was {fraction(before)}</span>}
      </div>
      {causes.length > 0 && (
        <div class="causes">
          {causes.map(({ kind, reason, trial, seq, trials }) => (
            <a href={trialLink({ ...cell, trial }, route, seq)} title={reason}>
              <Chip tone={kind === 'recorded' ? 'miss' : 'block'}>{kindName(kind)}</Chip>
              <span class="reason">{reason}</span>
              <span class="note">{plural(trials, 'trial')}</span>
            </a>
          ))}
        </div>
      )}
    </li>
  );
}

function Filters({ page, route }: { page: RunPage; route: PageRoute }): VNode {
  const kinds = new Set(page.subjects.flatMap(({ failures }) => failures.map(([kind]) => kind)));
  return (
    <div class="filters">
      <SearchBox route={route} hint="Search cases, calls, results and answers" />
      <select
        aria-label="Show"
        value={route.show ?? ''}
        onChange={(event) => amendRoute({ show: event.currentTarget.value })}
      >
        <option value="">All trials</option>
        <option value="failed">Not passed</option>
        <optgroup label="Verdict">
          {Object.entries(VERDICT_LOOKS).map(([verdict, { sign, word }]) => (
            <option value={verdict}>{`${sign} ${word}`}</option>
          ))}
        </optgroup>
        <optgroup label="Failed check">
          {[...kinds].map((kind) => (
            <option value={`check:${kind}`}>{kindName(kind)}</option>
          ))}
        </optgroup>
      </select>
      {page.subjects.length > 1 && (
        <select
          aria-label="Subject"
          value={route.of ?? ''}
          onChange={(event) => amendRoute({ of: event.currentTarget.value })}
        >
          <option value="">All subjects</option>
          {page.subjects.map(({ name }) => (
            <option value={name}>{name}</option>
          ))}
        </select>
      )}
    </div>
  );
}

export function Grid({ page, matches, route }: { page: RunPage; matches: Matches; route: PageRoute }): VNode {
  const [shown, more] = useFirst(matches.cells, FIRST_ROWS);
  const trials = matches.cells.reduce((total, cell) => total + cell.trials.length, 0);
  const cases = new Set(matches.cells.map((cell) => cell.case)).size;
  const count = `${plural(trials, 'trial')} of ${plural(cases, 'case')}, worst first`;
  return (
    <Panel title="Cases" note={<output>{matches.searching ? 'Searching…' : count}</output>}>
      <Filters page={page} route={route} />
      {matches.found?.isPartial && <PartialSearchNote />}
      <ul class="rows">
        {shown.map((cell) => (
          <Row key={`${cell.subject}/${cell.case}`} page={page} cell={cell} route={route} />
        ))}
      </ul>
      {trials === 0 && !matches.searching && <p class="note">No trial matches.</p>}
      {more}
    </Panel>
  );
}
