import type { VNode } from 'preact';
import type { Calls, CallsPage, CallView, HomePage } from '../page.js';
import { useItem } from './packs.js';
import { Chip, Panel, useFirst } from './parts.js';
import { link, type PageRoute } from './route.js';
import { SearchBox } from './search-box.js';
import { startOf } from './text.js';
import { Timeline } from './timeline.js';
import { moment } from './wording.js';

// The pages that only `toolreel view` has.

function List({ title, whenEmpty, items }: HomePage['lists'][number]): VNode {
  const [shown, more] = useFirst(items, 10);
  return (
    <Panel title={title} note={items.length === 0 && `None yet: "${whenEmpty}" makes one.`}>
      <ul class="rows">
        {shown.map(({ name, href, status, note, time }) => (
          <li class="spread" data-row>
            <a href={href}>{name}</a>
            <span class="note grow">{note}</span>
            {time && <span class="note">{moment(time)}</span>}
            {status && <Chip tone={status.tone}>{status.text}</Chip>}
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

export function Home({ page }: { page: HomePage }): VNode {
  return (
    <>
      {page.lists.map((list) => (
        <List key={list.title} {...list} />
      ))}
    </>
  );
}

export function CallList({ page: { facts, parts }, route }: { page: CallsPage; route: PageRoute }): VNode {
  const wanted = route.q?.trim().toLowerCase() ?? '';
  const part = parts.find(({ name }) => name === route.part) ?? parts[0];
  const content = useItem<Calls>(part?.place);
  const matches = ({ tool, outcome, args }: CallView): boolean =>
    [tool, outcome, startOf(args)].some((text) => text?.toLowerCase().includes(wanted));
  const calls = content?.calls.filter(matches) ?? [];
  return (
    <div class="overview">
      <div class="stack">
        <Panel title="About">
          {facts.map(([name, value]) => (
            <div>
              <h3>{name}</h3>
              {value}
            </div>
          ))}
        </Panel>
        {parts.length > 1 && (
          <Panel title="Takes" note="Newest first">
            <ul class="rows">
              {parts.map((one) => (
                <li class="spread" data-row>
                  <a href={link({ part: one.name })} aria-current={one === part}>
                    {one.name}
                  </a>
                  <span class="note">{one.note}</span>
                </li>
              ))}
            </ul>
          </Panel>
        )}
      </div>
      <Panel title={part?.name ?? ''} note={part?.note}>
        <SearchBox route={route} hint="Filter by tool, args or outcome" />
        {wanted && calls.length === 0 ? (
          <p class="note">No call matches.</p>
        ) : (
          content && (
            <Timeline
              key={part?.name}
              calls={calls}
              record={content.record}
              target={Number(route.call) || undefined}
            />
          )
        )}
      </Panel>
    </div>
  );
}
