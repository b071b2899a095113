import type { Upstream } from '../../calls/call.js';
import { messageOf } from '../../errors.js';
import { describeChange, diffManifests } from '../../manifest/diff.js';
import { manifestFromTools } from '../../manifest/tools.js';
import type { Setup } from '../../proxy/setup.js';
import type { Recording } from '../../recordings/format.js';
import { changesSince, pinFor } from '../../recordings/pins.js';
import { lastRequestTo, recordedListings } from '../listings.js';
import type { LiveApis } from '../live-apis.js';
import type { Check } from './report.js';

type Finding = Pick<Check, 'status' | 'subject' | 'details'>;

function compared(subject: string, details: string[]): Finding {
  return { subject, details, status: details.length > 0 ? 'drift' : 'same' };
}

async function checkServer(
  { head, takes }: Recording,
  upstream: Upstream,
  live: LiveApis,
): Promise<Finding[]> {
  const subject = `tools/list of ${upstream.name}`;
  const pin = pinFor(head.pins, upstream.name);
  // A manifest that several upstreams share holds tools that this server never had.
  const isOwn =
    pin?.upstream !== undefined || head.upstreams.filter(({ kind }) => kind !== 'model').length === 1;
  const pinned = recordedListings(takes, upstream.name).at(-1) ?? (isOwn ? pin?.manifest : undefined);
  const request = lastRequestTo(takes, upstream);
  if (!request) return [];
  if (!pinned) return [{ subject, status: 'skipped', details: ['no list of its tools was recorded'] }];
  try {
    const listed = manifestFromTools(await live.listTools(upstream, request));
    return [compared(subject, diffManifests(pinned, listed).map(describeChange))];
  } catch (error) {
    return [{ subject, status: 'failed', details: [messageOf(error)] }];
  }
}

/** Today's manifest files, and what the live MCP servers list, against the recording's pins. */
export async function manifestDrift(
  recording: Recording,
  { pins, upstreams }: Setup,
  live: LiveApis,
): Promise<Check[]> {
  const findings: Finding[] = [];
  const files = recording.head.pins.map(({ upstream, file }) => pinFor(pins, upstream)?.file ?? file);
  if (files.length > 0) findings.push(compared(files.join(', '), changesSince(recording, pins)));
  for (const upstream of upstreams.filter(({ kind }) => kind === 'mcp'))
    findings.push(...(await checkServer(recording, upstream, live)));
  if (findings.length === 0) {
    const details = ['it was recorded with no manifest; pin it with: toolreel repin --manifest FILE'];
    findings.push({ subject: 'the pin', status: 'skipped', details });
  }
  return findings.map((finding) => ({ kind: 'manifest', recording: recording.name, ...finding }));
}
