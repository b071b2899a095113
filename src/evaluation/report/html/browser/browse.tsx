import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { HomeList, HomePage } from '../page.js';
import { Chip, Panel } from './parts.js';
import { amendRoute, link, type PageRoute } from './route.js';
import { SearchBox } from './search-box.js';
import { amount, moment } from './wording.js';

// The index of `toolreel view`.

const FIRST_PAGES: PageRoute = {
  runs: undefined,
  recordings: undefined,
  sessions: undefined,
  trials: undefined,
};

function Pager({ list: { id, items, paging }, route }: { list: HomeList; route: PageRoute }): VNode {
  const { page, pages, skipped, found, all } = paging;
  const to = (other: number): string | undefined =>
    other >= 1 && other <= pages ? link({ ...route, [id]: String(other) }) : undefined;
  const count = found < all ? `${amount(found)} that match, of ${amount(all)}` : amount(all);
  return (
    <div class="spread">
      <output>
        {pages > 1 ? `${amount(skipped + 1)} to ${amount(skipped + items.length)} of ${count}` : count}
      </output>
      {pages > 1 && (
        <div class="actions">
          <a class="button" href={to(page - 1)}>
            Previous
          </a>
          <a class="button" href={to(page + 1)}>
            Next
          </a>
        </div>
      )}
    </div>
  );
}

function List({ list, route }: { list: HomeList; route: PageRoute }): VNode {
  const { title, whenEmpty, items, paging, problem } = list;
  const note = paging.all > 0 ? <Pager list={list} route={route} /> : `None yet: "${whenEmpty}" makes one.`;
  return (
    <Panel title={title} note={!problem && note}>
      {problem && <pre class="prose warning">{problem}</pre>}
      <ul class="rows listed">
        {items.map(({ name, href, status, note, time }) => (
          <li key={href} class="spread" data-row>
            <a href={href} onClick={() => history.replaceState({ ...history.state, opened: href }, '')}>
              {name}
            </a>
            <span class="note grow">{note}</span>
            {status && <Chip tone={status.tone}>{status.text}</Chip>}
            {time && <span class="note">{moment(time)}</span>}
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function Home({ page, route }: { page: HomePage; route: PageRoute }): VNode {
  // Back loads the index anew, and the history remembers which item was opened.
  useLayoutEffect(() => {
    const opened = history.state?.opened;
    if (opened) document.querySelector<HTMLElement>(`a[href="${CSS.escape(opened)}"]`)?.focus();
  }, []);
  // Where no trial has run, or the journal's damage is already named, their list says nothing.
  const lists = page.lists.filter(({ id, paging }) => id !== 'trials' || paging.all > 0);
  return (
    <>
      <div class="filters">
        <SearchBox route={route} resets={FIRST_PAGES} hint="Search names, cases, subjects and commits" />
        <select
          aria-label="Show"
          value={route.show ?? ''}
          onChange={(event) => amendRoute({ ...FIRST_PAGES, show: event.currentTarget.value })}
        >
          <option value="">Everything</option>
          <option value="failed">Only failures</option>
        </select>
      </div>
      {lists.map((list) => (
        <List key={list.id} list={list} route={route} />
      ))}
    </>
  );
}
