import type { VNode } from 'preact';
import type { Slot } from '../../../runs/trial.js';
import type { Cell, Field, RunPage, TrialDetail, TrialMark } from '../page.js';
import { SearchContext, useSearch } from './found.js';
import { Marks } from './grid.js';
import { JudgeCard } from './judge-card.js';
import { useItem } from './packs.js';
import { Chip, CopyButton, Panel, Stats, useFirst, VerdictChip } from './parts.js';
import { PathDiff } from './path-diff.js';
import { filtersOf, link, type PageRoute, trialLink } from './route.js';
import { Fields, FoldedText, Marked } from './text.js';
import { Timeline } from './timeline.js';
import { amount, duration, kindName, measureName } from './wording.js';

const MOST_CALL_LINKS = 8;

function Checks({ detail, slot, route }: { detail: TrialDetail; slot: Slot; route: PageRoute }): VNode {
  const { checks, error } = detail;
  const crash = error === null ? [] : [{ name: 'error', reason: error, seq: [] }];
  const failed = [...crash, ...checks.filter(({ passed }) => !passed)];
  const passed = checks.filter((check) => check.passed).map(({ name }) => name);
  const [shown, more] = useFirst(failed, 10);
  return (
    <Panel
      title={failed.length > 0 ? 'Why it did not pass' : 'Every check passed'}
      note={passed.length > 0 && `Passed: ${passed.join(', ')}`}
    >
      <ul class="rows checks">
        {shown.map(({ name, reason, seq = [] }) => (
          <li>
            <Chip tone={name === 'recorded' ? 'miss' : 'block'}>{kindName(name)}</Chip>
            <span class="reason">
              <Marked text={reason ?? ''} />
            </span>
            <span class="links">
              {seq.slice(0, MOST_CALL_LINKS).map((number) => (
                <a href={trialLink(slot, route, number)}>call {number}</a>
              ))}
            </span>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

function Folded({ fields, open }: { fields: Field[]; open?: string }): VNode {
  return (
    <div>
      {fields.map(({ name, text }) => (
        <FoldedText name={name} text={text} open={name === open} prose={name === open} />
      ))}
    </div>
  );
}

function figureItems({ figures }: TrialDetail): [string, string][] {
  return Object.entries(figures).flatMap(([name, value]): [string, string][] => {
    if (value === null) return [];
    return [name === 'seconds' ? ['Time', duration(value)] : [measureName(name), amount(value)]];
  });
}

/** Steps through the trials that the filters leave; with no filter, from one failure to the next. */
function Stepper({ matches, slot, route }: { matches: Cell[]; slot: Slot; route: PageRoute }): VNode {
  const isHere = (one: Slot): boolean => trialLink(one) === trialLink(slot);
  const all = matches.flatMap((cell) =>
    cell.trials.map((mark) => ({ subject: cell.subject, case: cell.case, ...mark })),
  );
  const here = all.findIndex((one) => one.trial === slot.trial && isHere(one));
  const onlyFailures = !route.q && !route.show && all[here]?.verdict !== 'pass';
  const counts = (one: (typeof all)[number]): boolean => !onlyFailures || one.verdict !== 'pass';
  const previous = all.findLast((one, at) => at < here && counts(one));
  const next = all.find((one, at) => at > here && counts(one));
  return (
    <div class="actions">
      <CopyButton text={location.href} label="Copy link" />
      <a class="button" href={previous && trialLink(previous, route)} aria-keyshortcuts="k">
        Previous <kbd>k</kbd>
      </a>
      <a class="button" href={next && trialLink(next, route)} aria-keyshortcuts="j">
        Next{onlyFailures ? ' failure' : ''} <kbd>j</kbd>
      </a>
    </div>
  );
}

/** An address that names no trial opens the case's first failure, or else its first trial. */
function trialAt({ cells }: RunPage, route: PageRoute): { cell: Cell; mark: TrialMark } | undefined {
  const named = cells
    .filter((cell) => cell.case === route.case && cell.subject === (route.subject ?? cell.subject))
    .flatMap((cell) => cell.trials.map((mark) => ({ cell, mark })));
  if (route.trial) return named.find(({ mark }) => String(mark.trial) === route.trial);
  return named.find(({ mark }) => mark.verdict !== 'pass') ?? named[0];
}

export function TrialPanel({
  page,
  matches,
  route,
}: {
  page: RunPage;
  matches: Cell[];
  route: PageRoute;
}): VNode {
  const { cell, mark } = trialAt(page, route) ?? {};
  const about = page.cases.find(({ id }) => id === route.case);
  const detail = useItem<TrialDetail>(mark?.place);
  const task = useItem<Field[]>(about?.place);
  const search = useSearch(route.q);
  if (!cell || !mark)
    return <Panel title="This run has no such trial" note={<a href="#tab=">All cases</a>} />;
  const slot = { subject: cell.subject, case: cell.case, trial: mark.trial };
  return (
    <SearchContext.Provider value={search}>
      <div class="spread">
        <a href={link(filtersOf(route))} aria-keyshortcuts="Escape">
          ← All cases
        </a>
        <Stepper matches={matches} slot={slot} route={route} />
      </div>
      <div class="title-row">
        <div>
          <h1>
            {cell.case} <span class="note">trial {mark.trial}</span> <VerdictChip verdict={mark.verdict} />
          </h1>
          <p class="note">
            {[cell.subject, detail?.model, ...(about?.labels ?? [])].filter(Boolean).join(' · ')}
          </p>
          <Marks cell={cell} route={route} current={mark.trial} />
        </div>
        {detail && <Stats items={figureItems(detail)} />}
      </div>
      {detail && (
        <div class="stack" key={trialLink(slot)}>
          <Checks detail={detail} slot={slot} route={route} />
          <div class="did-said">
            <Panel title="What it did" note="The conversation, with each call as it was logged">
              <Timeline
                content={detail}
                checks={detail.checks}
                route={{ ...route, ...slot, trial: String(slot.trial) }}
              />
            </Panel>
            <div class="stack">
              <Panel title="What it said" note="The agent's own words">
                <Fields fields={detail.said} />
                <Folded fields={detail.extras} />
              </Panel>
              {detail.judge && (
                <JudgeCard title="What the judge made of it" judge={detail.judge} rubrics={page.rubrics} />
              )}
              {detail.otherJudges?.map((judge) => (
                <JudgeCard title="Another judge, in a comparison" judge={judge} rubrics={page.rubrics} />
              ))}
              <Panel title="The case">{task && <Folded fields={task} open="Input" />}</Panel>
            </div>
          </div>
          {mark.verdict !== 'pass' && (
            <PathDiff page={page} cell={cell} slot={slot} calls={detail.calls} route={route} />
          )}
        </div>
      )}
    </SearchContext.Provider>
  );
}
