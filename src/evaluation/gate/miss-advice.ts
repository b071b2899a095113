import { shellWords } from '../../base/text/shell.js';
import type { GateSettings } from '../../project/config/suite.js';
import type { GateReport } from '../runs/gate-report.js';

const TO_EXPLORE = 'To record the missed calls without the agent';
const TO_TUNE = 'To look for config for calls that differ only in wording, ids or times';
const TO_WEIGH =
  'If the agent varies too much for any recording, set "gate: { unrecorded: baseline }" in the config and run "toolreel baseline".';

/** The ways out of a run's misses, other than more takes. `folder` is the run's, where it is known. */
export function missAdvice(
  folder: string | undefined,
  { unrecorded }: Pick<GateSettings, 'unrecorded'>,
  isTuneNamed = false,
): string[] {
  const explore = shellWords(['toolreel', 'explore', ...(folder ? ['--from', folder] : [])]);
  const tune = shellWords(['toolreel', 'tune', ...(folder ? [folder] : [])]);
  return [
    `${TO_EXPLORE}: ${explore}`,
    ...(isTuneNamed ? [] : [`${TO_TUNE}: ${tune}`]),
    ...(unrecorded === 'baseline' ? [] : [TO_WEIGH]),
  ];
}

/** For a report that gives each cause of misses its own remedy. */
export function withoutGeneralRemedies(gate: GateReport): GateReport {
  const notes = gate.notes.filter((note) => !note.startsWith(TO_EXPLORE) && !note.startsWith(TO_TUNE));
  return { ...gate, notes };
}
