import type { VNode } from 'preact';
import type { RunPage } from '../page.js';
import { Grid } from './grid.js';
import { Judges } from './judges.js';
import { MissCauses } from './miss-causes.js';
import { filtersOf, link, type PageRoute } from './route.js';
import { useMatches } from './search.js';
import { Subjects } from './subjects.js';
import { TrialPanel } from './trial.js';
import { Banner, Changes, Rules } from './verdict.js';
import { moment } from './wording.js';

export function RunTabs({ page, route }: { page: RunPage; route: PageRoute }): VNode {
  const { id, git, startedAt, mode } = page.run;
  const tabs = [
    ['', 'Overview'],
    ['subjects', page.subjects.length > 1 ? 'Subjects' : 'Figures'],
    ...(page.judge || page.comparisons.length > 0 ? [['judges', 'Judges']] : []),
  ];
  const commit = git && `${git.commit.slice(0, 7)}${git.dirty ? ' (edited)' : ''}`;
  return (
    <>
      <nav>
        {tabs.map(([tab, name], at) => (
          <a
            href={link({ tab, ...filtersOf(route) })}
            aria-current={(route.tab ?? '') === tab}
            aria-keyshortcuts={String(at + 1)}
          >
            {name}
          </a>
        ))}
      </nav>
      <span class="note about">{[id, mode, commit, moment(startedAt)].filter(Boolean).join(' · ')}</span>
    </>
  );
}

export function RunView({ page, route }: { page: RunPage; route: PageRoute }): VNode {
  const matches = useMatches(page, route);
  const { gate } = page;
  if (route.case !== undefined) return <TrialPanel page={page} matches={matches.cells} route={route} />;
  if (route.tab === 'subjects') return <Subjects page={page} />;
  if (route.tab === 'judges') return <Judges page={page} />;
  return (
    <>
      <Banner page={page} />
      <div class={gate && 'overview'}>
        {gate && (
          <div class="stack">
            {gate.baseline !== null && <Changes gate={gate} />}
            <Rules page={page} gate={gate} route={route} />
            {gate.baseline === null && <Changes gate={gate} />}
          </div>
        )}
        <div class="stack">
          {page.misses.length > 0 && <MissCauses misses={page.misses} route={route} />}
          <Grid page={page} matches={matches} route={route} />
        </div>
      </div>
    </>
  );
}
