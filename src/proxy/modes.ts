import type { Call, Upstream } from '../traffic/calls/call.js';
import { liveSource } from './sources/live.js';
import { overrideSource } from './sources/override.js';
import { recordedSource } from './sources/recorded.js';
import { reusableSource } from './sources/reusable.js';
import type { AnswerSource } from './sources/source.js';

export type Mode = 'record' | 'replay' | 'observe';

/** All that sets one mode apart from another. */
export interface ModeRules {
  /** Where answers come from. The first source that has one gives it. */
  sources: readonly AnswerSource[];
  /** No tool is reached, so what cannot be answered from the recordings is a miss. */
  isOffline: boolean;
  /** Each session becomes a take. */
  savesTakes: boolean;
  /** The process may run for weeks, so its sessions end by themselves. */
  rotatesSessions: boolean;
  /** A forbidden call fails the session. In front of a live API, to block one is the proxy's ordinary work. */
  failsOnViolation: boolean;
}

const LIVE = [overrideSource, liveSource];
const REUSING = [overrideSource, reusableSource, liveSource];

export const MODES: Record<Mode, ModeRules> = {
  replay: {
    sources: [overrideSource, recordedSource],
    isOffline: true,
    savesTakes: false,
    rotatesSessions: false,
    failsOnViolation: true,
  },
  record: {
    sources: LIVE,
    isOffline: false,
    savesTakes: true,
    rotatesSessions: false,
    failsOnViolation: false,
  },
  observe: {
    sources: LIVE,
    isOffline: false,
    savesTakes: false,
    rotatesSessions: true,
    failsOnViolation: false,
  },
};

/** The sources of one kind of call to an upstream. Of a live model's API, only the model itself is always live. */
export function sourcesFor(
  upstream: Upstream,
  kind: Call['kind'],
  rules: ModeRules,
  reuse: boolean,
  isInWorkspace = false,
): readonly AnswerSource[] {
  if (isInWorkspace || (upstream.liveInReplay && kind === 'model')) return LIVE;
  return reuse && rules.savesTakes ? REUSING : rules.sources;
}
