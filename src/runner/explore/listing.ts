import { preview } from '../../base/json/differences.js';
import { plural, truncatedList } from '../../base/text/figures.js';
import type { Upstream } from '../../traffic/calls/call.js';
import type { Itinerary } from './itinerary.js';
import { plannedCallOf } from './planned-calls.js';
import { stepsIn } from './state-tree.js';

function gather(lists: Map<string, Set<string>>, heading: string, item: string): void {
  lists.set(heading, (lists.get(heading) ?? new Set()).add(item));
}

/** Every write that may be sent, and every tool that may be read. Empty when there is nothing to send. */
export function describeReach(
  itineraries: readonly Itinerary[],
  upstreams: ReadonlyMap<string, Upstream>,
): string[] {
  const [reads, writes] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  for (const { one, ways, tools, permission } of itineraries) {
    for (const { upstream, tool } of tools) gather(reads, upstream, tool);
    for (const { call } of ways.flat().flatMap(stepsIn)) {
      if (call.effect === 'write')
        gather(writes, call.upstream, `${one.id}: ${call.tool} ${preview(call.args, 100)}`);
      else if (!permission.objectionTo(call)) gather(reads, call.upstream, plannedCallOf(call).tool);
    }
  }
  return [...new Set([...writes.keys(), ...reads.keys()])].flatMap((name) => {
    const own = [...(writes.get(name) ?? [])];
    return [
      `${name} (${upstreams.get(name)?.origin || 'started by its command'})`,
      `  reads: ${[...(reads.get(name) ?? ['none'])].sort().join(', ')}`,
      own.length > 0 ? `  ${plural(own.length, 'write')}, after the case's setup:` : '  writes: none',
      ...own.map((line) => `    ${line}`),
    ];
  });
}

export function describeSkipped(itineraries: readonly Itinerary[]): string[] {
  const byReason = new Map<string, Set<string>>();
  for (const [reason, tools] of itineraries.flatMap(({ skipped }) => [...skipped]))
    for (const tool of tools) gather(byReason, reason, tool);
  return [...byReason].map(([reason, tools]) => `not sent: ${truncatedList([...tools])}: ${reason}`);
}
