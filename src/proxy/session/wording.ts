import { displayPath } from '../../base/files/display-path.js';
import { plural, truncatedItems } from '../../base/text/figures.js';
import { listPagesIn } from '../../traffic/recordings/listings.js';
import { describeDifferences } from '../../traffic/replay/world/differences.js';
import type { SavedTake } from './take-writer.js';
import type { SessionTally } from './tally.js';

const MAX_LISTED = 12;

function some(items: readonly string[], separator = ', '): string {
  return truncatedItems(items, MAX_LISTED).join(separator);
}

export function describeSetAside(recording: string, dir: string): string {
  return `the session did not end well, so --fresh kept the old takes of "${recording}". What it recorded is set aside in ${displayPath(dir)}`;
}

/** What a take added, what was taken for a read or a write, and where it disagrees with earlier takes. */
export function describeTake({ take, review, setAsideIn, askedFor }: SavedTake): string {
  if (setAsideIn) return describeSetAside(askedFor, setAsideIn);
  const { calls, added, raced, effects, disagreements } = review;
  const isPinned = review.sendsTools || take.manifests.length + listPagesIn(take).size > 0;
  const lines = [
    `recorded ${plural(calls, 'call')} (${added} new) as take ${take.id} of "${take.recording}"${isPinned ? '' : ', unpinned'}`,
  ];
  if (take.recording !== askedFor)
    lines.push(`"${askedFor}" has takes of another manifest, so this one became a recording of its own`);
  if (effects.read.length > 0) lines.push(`reads: ${some(effects.read)}`);
  if (effects.write.length > 0) lines.push(`writes: ${some(effects.write)}`);
  if (raced > 0)
    lines.push(`${plural(raced, 'call')} raced with a write, and may replay on either side of it`);
  if (disagreements.length > 0) {
    lines.push(
      `it disagrees with earlier takes on ${plural(disagreements.length, 'call')} in the same state; was the sandbox reset? No session is served from both. If a field changes by itself, "toolreel tune" offers to declare it volatile.`,
      some(
        disagreements.map(
          ({ tool, request, take: other, differences }) =>
            `  ${tool} (${request.slice(0, 200)}), against take ${other}: ${describeDifferences(differences)}`,
        ),
        '\n',
      ),
    );
  }
  return lines.join('\n');
}

export function describeCounts({ calls, outcomes }: SessionTally): string {
  const counts = Object.entries(outcomes).flatMap(([outcome, count]) =>
    count > 0 ? [`${count} ${outcome}`] : [],
  );
  return `${plural(calls, 'call')}${counts.length > 0 ? `: ${counts.join(', ')}` : ''}`;
}

/** Each reason to fail, other than misses. */
export function describeFindings({ violations, unreadReplies, findings }: SessionTally): string[] {
  const forbidden = violations.size > 0 ? [`the agent made forbidden calls: ${some([...violations])}`] : [];
  return [...forbidden, ...unreadReplies, ...findings];
}

/** The misses by tool and cause, the command that records them, and the one that cures those that config can. */
export function describeMisses(
  { outcomes, misses, writes }: Pick<SessionTally, 'outcomes' | 'misses' | 'writes'>,
  recordCommand: string,
  tuneCommand: string,
): string {
  const groups = [...misses.values()].sort((a, b) => b.count - a.count);
  const liveWrites = new Set([
    ...groups.filter(({ effect }) => effect === 'write').map(({ tool }) => tool),
    ...writes,
  ]);
  return [
    `${plural(outcomes.unrecorded, 'unrecorded call')}:`,
    some(
      groups.map(({ count, tool, reason }) => `  ${count} × ${tool} (${reason})`),
      '\n',
    ),
    ...(groups.some(({ fix }) => fix) ? [`To add the config that cures what it can: ${tuneCommand}`] : []),
    `To record what is missing: ${recordCommand}`,
    ...(liveWrites.size > 0
      ? [`Warning: that runs these writes on the live API: ${some([...liveWrites])}`]
      : []),
  ].join('\n');
}
