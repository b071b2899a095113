import type { VNode } from 'preact';
import { LIVE_WRITES } from '../../run-wording.js';
import type { Calls, MissView } from '../page.js';
import { FieldDifference } from './difference.js';
import { Command } from './parts.js';
import { oneLine } from './text.js';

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
      {differences.map(({ path, recorded, sent }) => (
        <FieldDifference key={path} path={path} before={['recorded', recorded]} after={['sent', sent]} />
      ))}
      {record && (
        <>
          <h3>Record what is missing</h3>
          <Command text={record.command} />
          {record.writes.length > 0 && (
            <p class="warning">
              {LIVE_WRITES}: {record.writes.join(', ')}
            </p>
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
