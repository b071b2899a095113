import { diffWordsWithSpace } from 'diff';
import type { VNode } from 'preact';
import type { Calls, MissView } from '../page.js';
import { Command } from './parts.js';
import { oneLine } from './text.js';

function Difference({ path, recorded = '', sent = '' }: MissView['differences'][number]): VNode {
  const pieces = diffWordsWithSpace(recorded, sent);
  const side = (hidden: 'added' | 'removed', text: string): VNode => (
    <code>
      {text === '' && <i>absent</i>}
      {pieces
        .filter((piece) => !piece[hidden])
        .map(({ value, added, removed }) => (added || removed ? <mark>{value}</mark> : value))}
    </code>
  );
  return (
    <div class="difference">
      <code class="path">{path}</code>
      <div class="block">
        <span>− recorded</span>
        {side('added', recorded)}
      </div>
      <div class="pass">
        <span>+ sent</span>
        {side('removed', sent)}
      </div>
    </div>
  );
}

/** Why a call was not in the recording, and the two ways to mend that. */
export function MissCard({ miss, record }: { miss: MissView; record: Calls['record'] }): VNode {
  const { message, nearest, differences, fix } = miss;
  return (
    <div class="miss-card">
      <p>
        <strong>{message}</strong>
      </p>
      {nearest && (
        <p>
          Nearest recorded call: <code>{`${nearest.tool} ${oneLine(nearest.args)}`}</code>
          <span class="note">{` ${nearest.request}, in take ${nearest.take}`}</span>
        </p>
      )}
      {differences.map((difference) => (
        <Difference key={difference.path} {...difference} />
      ))}
      {record && (
        <>
          <h3>Record what is missing</h3>
          <Command text={record.command} />
          {record.writes.length > 0 && (
            <p class="warning">That may run these writes on the live API: {record.writes.join(', ')}</p>
          )}
        </>
      )}
      {fix && record && (
        <>
          <h3>Or cure it in the config</h3>
          <Command text={record.tuneCommand} />
          <p class="note">
            For this call, that merges in: <code>{fix}</code>
          </p>
        </>
      )}
    </div>
  );
}
