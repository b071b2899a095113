import { messageOf } from '../../../base/errors.js';
import { describeChange, diffManifests } from '../../../project/manifest/diff.js';
import { manifestFromTools } from '../../../project/manifest/tools.js';
import type { SessionPlan } from '../../../proxy/session/plan.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import type { Recording } from '../../../traffic/recordings/format.js';
import { pinFor } from '../../../traffic/recordings/format.js';
import { recordedListings } from '../../../traffic/recordings/listings.js';
import { manifestChangesSince } from '../../../traffic/recordings/pins.js';
import type { LiveApis } from '../live-apis.js';
import { hasOwnPin, lastRequestTo } from '../mcp-takes.js';
import type { DriftCheck } from './report.js';

type Finding = Pick<DriftCheck, 'status' | 'subject' | 'details'>;

function compared(subject: string, details: string[]): Finding {
  return { subject, details, status: details.length > 0 ? 'drift' : 'same' };
}

async function checkServer(
  { head, takes }: Recording,
  resolver: Resolver,
  live: LiveApis,
): Promise<Finding[]> {
  const { upstream } = resolver;
  const subject = `tools/list of ${upstream.name}`;
  const inFile = hasOwnPin(head, upstream.name) ? pinFor(head.pins, upstream.name)?.manifest : undefined;
  const pinned = recordedListings(takes, upstream.name).at(-1) ?? inFile;
  const request = lastRequestTo(takes, upstream);
  if (!request) return [];
  if (!pinned) return [{ subject, status: 'skipped', details: ['no list of its tools was recorded'] }];
  try {
    const listed = manifestFromTools(await live.listTools(upstream, request));
    resolver.learnTools(listed.tools);
    return [compared(subject, diffManifests(pinned, listed).map(describeChange))];
  } catch (error) {
    return [{ subject, status: 'failed', details: [messageOf(error)] }];
  }
}

/** Today's manifest files, and what the live MCP servers list, against the recording's pins. */
export async function manifestDrift(
  recording: Recording,
  { pins, resolvers }: SessionPlan,
  live: LiveApis,
): Promise<DriftCheck[]> {
  const findings: Finding[] = [];
  const files = recording.head.pins.map(({ upstream, file }) => pinFor(pins, upstream)?.file ?? file);
  if (files.length > 0) findings.push(compared(files.join(', '), manifestChangesSince(recording, pins)));
  for (const [name, resolver] of resolvers) {
    if (resolver.upstream.kind === 'mcp' || recordedListings(recording.takes, name).length > 0)
      findings.push(...(await checkServer(recording, resolver, live)));
  }
  if (findings.length === 0) {
    const details = ['it was recorded with no manifest; pin it with: toolreel repin --manifest FILE'];
    findings.push({ subject: 'the pin', status: 'skipped', details });
  }
  return findings.map((finding) => ({ kind: 'manifest', recording: recording.name, ...finding }));
}
