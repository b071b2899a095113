import { type Json, stringifyJson } from '../../../base/json/value.js';
import type { Miss, TrajectoryEntry } from '../../../project/trajectory/entry.js';

import type { Show } from './packs.js';
import type { Calls, CallView, MissView } from './page.js';

function sideOf(value: Json | undefined): string | undefined {
  return value === undefined ? undefined : stringifyJson(value);
}

function missView({ nearest, differences, ...miss }: Miss, show: Show): MissView {
  return {
    ...miss,
    nearest: nearest && { ...nearest, args: show(nearest.args) },
    differences: differences.map(({ path, recorded, sent }) => ({
      path,
      recorded: sideOf(recorded),
      sent: sideOf(sent),
    })),
  };
}

/** The body is left out where the args already show it. */
export function requestText(request: NonNullable<TrajectoryEntry['request']>): string {
  const { method, url, headers, body } = request;
  const head = [`${method} ${url}`, ...Object.entries(headers).map(([name, value]) => `${name}: ${value}`)];
  return [...head, ...(typeof body === 'string' ? ['', body] : [])].join('\n');
}

export function callView(entry: TrajectoryEntry, show: Show): CallView {
  const { format: _format, session: _session, startedAt: _at, args, result, request, miss, ...facts } = entry;
  return {
    ...facts,
    args: show(args),
    result: show(result),
    request: request && show(requestText(request)),
    miss: miss && missView(miss, show),
  };
}

export function recordAdvice(
  entries: readonly Pick<TrajectoryEntry, 'tool' | 'effect' | 'outcome'>[],
  command: string,
  tuneCommand: string,
): Calls['record'] {
  if (!entries.some(({ outcome }) => outcome === 'unrecorded')) return undefined;
  const writes = entries.filter(
    ({ effect, outcome }) => effect === 'write' && (outcome === 'unrecorded' || outcome === 'replayed'),
  );
  return { command, tuneCommand, writes: [...new Set(writes.map(({ tool }) => tool))] };
}
