import { describeChange } from '../../project/manifest/diff.js';
import type { Call } from '../../traffic/calls/call.js';
import type { SessionState } from '../sources/source.js';

/**
 * Holds a call to a model to the tools that were recorded, and notes each difference as a finding. Returns why the call
 * must not go ahead: a take with an edited tool would make the old answers pass for the new tool's.
 */
export function checkSentTools(call: Call, { plan, tally }: SessionState): string | undefined {
  const { rules, sentTools, about } = plan;
  const isRecording = rules.savesTakes;
  const changes = sentTools.changesIn(call).filter(({ kind }) => !isRecording || kind === 'changed');
  if (changes.length === 0) return undefined;
  const isEdited = changes.some(({ kind }) => kind === 'changed');
  const lines = [
    'the manifest has changed: the tools sent to the model are not the recorded ones',
    ...changes.map(describeChange),
    `Record again with: ${plan.recordCommand(about.recordings[0] ?? '', isEdited ? '--fresh' : '--reuse')}`,
    `Or keep what still holds with: toolreel repin ${about.recordings[0]}`,
  ];
  tally.findings.add(lines.join('\n'));
  return isRecording ? 'Toolreel will not add a take under tool definitions that have changed.' : undefined;
}
