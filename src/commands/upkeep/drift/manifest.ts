import type { LiveApis } from '../../../proxy/live/live-apis.js';
import type { SessionPlan } from '../../../proxy/session/plan.js';
import type { Recording } from '../../../traffic/recordings/format.js';
import { pinFor } from '../../../traffic/recordings/format.js';
import { manifestChangesSince } from '../../../traffic/recordings/pins.js';
import { serverDrift } from '../mcp/server-tools.js';
import type { DriftCheck, PinFinding } from './report.js';
import { pinFinding } from './report.js';

/** Today's manifest files, and what the live servers list, against the recording's pins. */
export async function manifestDrift(
  recording: Recording,
  { pins, resolvers }: SessionPlan,
  live: LiveApis,
): Promise<DriftCheck[]> {
  const findings: PinFinding[] = [];
  const files = recording.head.pins.map(({ upstream, file }) => pinFor(pins, upstream)?.file ?? file);
  if (files.length > 0) findings.push(pinFinding(files.join(', '), manifestChangesSince(recording, pins)));
  for (const resolver of resolvers.values()) findings.push(...(await serverDrift(recording, resolver, live)));
  if (findings.length === 0) {
    const details = ['it was recorded with no manifest; pin it with: toolreel repin --manifest FILE'];
    findings.push({ subject: 'the pin', status: 'skipped', details });
  }
  return findings.map((finding) => ({ kind: 'manifest', recording: recording.name, ...finding }));
}
