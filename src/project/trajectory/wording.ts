import { preview } from '../../base/json/differences.js';
import type { Miss, TrajectoryEntry } from './entry.js';

/** Many tools may share one request line, so the tool comes first. */
function named({ tool, request }: NonNullable<Miss['nearest']>): string {
  const line = request.slice(0, 300);
  return tool.includes(' /') ? line : `${tool} (${line})`;
}

/** Why a call was unrecorded, the nearest call, what differs, and the line that would mend it. */
export function describeMiss({ reason, message, nearest, differences, fix }: Miss): string[] {
  return [
    `${reason}: ${message}`,
    ...(nearest && reason === 'new' ? [`nearest: ${named(nearest)} ${preview(nearest.args, 160)}`] : []),
    ...differences.map(
      ({ path, recorded, sent }) =>
        `differs at ${path}: recorded ${preview(recorded)}, sent ${preview(sent)}`,
    ),
    ...(fix
      ? fix.split('\n').map((line) => `tune can cure it, and would merge into the config: ${line}`)
      : []),
  ];
}

export function describeEntry(entry: TrajectoryEntry): string[] {
  const { seq, tool, args, outcome, status, result, miss, error } = entry;
  const marks = [
    entry.override,
    entry.raced && 'raced',
    entry.approximate && 'approximate',
    entry.explored && 'explored',
    entry.renamed && 'renamed',
    entry.via && `via ${entry.via}`,
    entry.withheld && 'withheld',
    entry.parent !== undefined && `for ${entry.parent}`,
    entry.turn && `turn ${entry.turn}`,
  ]
    .filter(Boolean)
    .map((mark) => ` [${mark}]`);
  const head = `${String(seq).padStart(3)}  ${outcome.padEnd(10)} ${status ?? '---'}  ${tool} ${preview(args, 100)}${marks.join('')}`;
  const details = miss ? describeMiss(miss) : [error ?? `→ ${preview(result, 100)}`];
  return [head, ...details.map((line) => `${' '.repeat(21)}${line}`)];
}
