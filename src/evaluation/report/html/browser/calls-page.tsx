import type { VNode } from 'preact';
import { plural } from '../../../../base/text/figures.js';
import type { Calls, CallsPage, CallsPart } from '../page.js';
import { type Found, SearchContext, useSearch } from './found.js';
import { useItem } from './packs.js';
import { Chip, Panel, useFirst } from './parts.js';
import { callLink, link, type PageRoute } from './route.js';
import { Timeline } from './timeline.js';
import { moment } from './wording.js';

/** Stands in while a part is unpacked, so that the search box keeps its focus. */
const NOTHING: Calls = { calls: [], turns: [], rest: [] };
const FIRST_PARTS = 20;

function PartItem({ part, isShown, found }: { part: CallsPart; isShown: boolean; found?: Found }): VNode {
  const { id, name, note, time, parting, problem, place } = part;
  const matches = found?.countAt(place) ?? 0;
  return (
    <li data-row>
      <div class="spread">
        <a href={link({ part: id, q: matches > 0 ? found?.wanted : undefined })} aria-current={isShown}>
          {name}
        </a>
        {problem && <Chip tone="block">not used</Chip>}
        {matches > 0 && <Chip tone="confirm">{plural(matches, 'match', 'matches')}</Chip>}
      </div>
      <span class="note">{[time && moment(time), note].filter(Boolean).join(' · ')}</span>
      {parting && (
        <span class="note">
          {parting.seq !== undefined && [
            <a href={callLink({ part: id }, parting.seq)}>At call {parting.seq}</a>,
            ': ',
          ]}
          {parting.text}
        </span>
      )}
    </li>
  );
}

/** A session, or a recording with its files. */
export function CallList({ page: { facts, parts }, route }: { page: CallsPage; route: PageRoute }): VNode {
  const search = useSearch(route.q);
  const { found } = search;
  const matching = parts.filter(({ place }) => found?.countAt(place));
  // A search is of the whole recording, so it leaves a take that has no match for one that has.
  const choice = matching.length > 0 ? matching : parts;
  const part = choice.find(({ id }) => id === route.part) ?? choice[0];
  const content = useItem<Calls>(part?.place, part?.id);
  const [listed, more] = useFirst(parts.length > FIRST_PARTS ? choice : parts, FIRST_PARTS);
  const others = matching.filter((one) => one !== part);
  return (
    <div class="overview">
      <div class="stack">
        {parts.length > 1 && (
          <Panel title="Takes and other files" note="Newest first">
            <ul class="rows parts">
              {listed.map((one) => (
                <PartItem key={one.id} part={one} isShown={one === part} found={found} />
              ))}
            </ul>
            {more}
          </Panel>
        )}
        <Panel title="About">
          {facts.map(([name, value]) => (
            <div>
              <h3>{name}</h3>
              {value}
            </div>
          ))}
        </Panel>
      </div>
      <SearchContext.Provider value={content ? search : { searching: Boolean(route.q) }}>
        <Panel
          title={part?.name ?? ''}
          note={[part?.time && moment(part.time), part?.note].filter(Boolean).join(' · ')}
        >
          {part?.problem && <pre class="prose warning">{part.problem}</pre>}
          <Timeline content={content ?? NOTHING} route={{ ...route, part: part?.id }} narrows />
          {others.length > 0 && (
            <p class="warning">It is also in {plural(others.length, 'other file')} of this recording.</p>
          )}
        </Panel>
      </SearchContext.Provider>
    </div>
  );
}
