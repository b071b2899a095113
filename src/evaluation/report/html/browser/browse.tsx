import type { VNode } from 'preact';
import type { HomePage } from '../page.js';
import { Chip, Panel, useFirst } from './parts.js';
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
