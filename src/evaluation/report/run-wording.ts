import { plural } from '../../base/text/figures.js';
import type { MissCause } from './miss-causes.js';

// What every report says of a run's figures and misses. The HTML report's script uses it too.

/** What follows a mean that is over only some of the trials. */
export function partialNote(measured: number | undefined, runs = 0): string {
  return measured !== undefined && measured < runs ? ` (over ${measured} of ${plural(runs, 'trial')})` : '';
}

export function missCount({ calls, trials }: MissCause): string {
  return `${plural(calls, 'call')} in ${plural(trials, 'trial')}`;
}

export const WITHOUT_AGENT = 'Or, with a sandbox or read-only tools, record it without the agent';
export const LIVE_WRITES = 'That may run these writes on the live API';
