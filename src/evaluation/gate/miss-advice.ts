import { shellWords } from '../../base/text/shell.js';
import type { GateSettings } from '../../project/config/suite.js';

/** The ways out of a run's misses, other than more takes. `folder` is the run's, where it is known. */
export function missAdvice(
  folder: string | undefined,
  { unrecorded }: Pick<GateSettings, 'unrecorded'>,
  isTuneNamed = false,
): string[] {
  const explore = shellWords(['toolreel', 'explore', ...(folder ? ['--from', folder] : [])]);
  const tune = shellWords(['toolreel', 'tune', ...(folder ? [folder] : [])]);
  const key =
    'If the agent varies too much for any recording, set "gate: { unrecorded: baseline }" in the config and run "toolreel baseline".';
  return [
    `To record the missed calls without the agent: ${explore}`,
    ...(isTuneNamed
      ? []
      : [`To look for config for calls that differ only in wording, ids or times: ${tune}`]),
    ...(unrecorded === 'baseline' ? [] : [key]),
  ];
}
