import type { VNode } from 'preact';
import type { MissCause } from '../../miss-causes.js';
import { LIVE_WRITES, missCount, WITHOUT_AGENT } from '../../run-wording.js';
import { Chip, Command, Panel, useFirst } from './parts.js';
import { type PageRoute, trialLink } from './route.js';

function Cause({ one, route }: { one: MissCause; route: PageRoute }): VNode {
  const { advice, command, settings, writes, exploreCommand } = one.remedy;
  const [examples, more] = useFirst(one.examples, 6);
  return (
    <li class="miss-cause">
      <div class="spread">
        <strong class="grow">{one.cause}</strong>
        <Chip tone="miss">{missCount(one)}</Chip>
      </div>
      <p class="examples" data-row>
        {examples.map((slot) => (
          <a href={trialLink(slot, route, slot.seq)}>{slot.case}</a>
        ))}
        {more}
      </p>
      <p class="note">
        {advice}
        {settings && [': ', <code>{settings}</code>]}
      </p>
      <Command text={command} />
      {writes.length > 0 && <p class="warning">{`${LIVE_WRITES}: ${writes.join(', ')}`}</p>}
      {exploreCommand && [<p class="note">{WITHOUT_AGENT}</p>, <Command text={exploreCommand} />]}
    </li>
  );
}

export function MissCauses({ misses, route }: { misses: MissCause[]; route: PageRoute }): VNode {
  const [shown, more] = useFirst(misses, 3);
  return (
    <Panel title="Misses by cause" note="Over the whole run, commonest first">
      <ul class="rows">
        {shown.map((one) => (
          <Cause one={one} route={route} />
        ))}
      </ul>
      {more}
    </Panel>
  );
}
