import { existsSync } from 'node:fs';
import { EXIT_COULD_NOT_RUN, EXIT_FINDING } from '../../../base/errors.js';
import { baselineFile } from '../../../evaluation/baseline.js';
import { readSummary } from '../../../evaluation/runs/summary.js';
import { loadProject, type Project, type ProjectOptions } from '../../../project/config/project.js';
import { recoverInterrupted } from '../../../proxy/journal/recovery.js';
import { LiveApis } from '../../../proxy/live/live-apis.js';
import { currentPins } from '../../../traffic/recordings/pins.js';
import { readRecording } from '../../../traffic/recordings/read.js';
import { namesOrAll, planUnder } from '../recordings.js';
import { apiDrift } from './api.js';
import { behaviourDrift, modelDrift } from './behaviour.js';
import { manifestDrift } from './manifest.js';
import { type Cap, type Read, readsIn } from './reads.js';
import { recentWork } from './recent.js';
import { type DriftCheck, type Kind, showChecks, wasMade } from './report.js';

export interface DriftOptions extends ProjectOptions, Cap {
  only: Kind[];
  manifest?: string;
  server: string[];
  upstream?: string[];
  ca?: string;
  yes?: boolean;
  failOnValues?: boolean;
  baseline?: string;
  run?: string;
  sessions: number;
  json?: boolean;
}

function skippedAll(kinds: readonly Kind[], subject: string, reason: string): DriftCheck[] {
  return kinds.map((kind) => ({ kind, status: 'skipped', subject, details: [reason] }));
}

async function againstRecordings(
  project: Project,
  given: readonly string[],
  options: DriftOptions,
): Promise<DriftCheck[]> {
  const kinds = options.only.filter((kind) => kind === 'manifest' || kind === 'api');
  if (kinds.length === 0) return [];
  const names = namesOrAll(project, given);
  if (names.length === 0)
    return skippedAll(kinds, 'recordings', 'there are none; make one with: toolreel record');
  const live = new LiveApis(project, options.server);
  const checks: DriftCheck[] = [];
  const reads: Read[][] = [];
  try {
    for (const name of names) {
      // Credits go to the calls that an agent has made.
      const recording = { ...readRecording(project, name), explored: [] };
      const pins = await currentPins(project, options.manifest, recording.head.pins);
      const today = await planUnder(project, recording, pins, {
        upstreams: options.upstream,
        ca: options.ca,
      });
      live.credentials.learnFrom(today.index.identities);
      // Also for the API alone: it learns which tools a server no longer calls read-only.
      const pinChecks = await manifestDrift(recording, today, live);
      if (kinds.includes('manifest')) checks.push(...pinChecks);
      if (kinds.includes('api'))
        reads.push(readsIn(today, await planUnder(project, recording, recording.head.pins)));
    }
    return kinds.includes('api') ? checks.concat(await apiDrift(reads.flat(), live, options)) : checks;
  } finally {
    await live.close();
  }
}

async function againstBaseline(project: Project, options: DriftOptions): Promise<DriftCheck[]> {
  const kinds = options.only.filter((kind) => kind === 'model' || kind === 'behaviour');
  if (kinds.length === 0) return [];
  const file = options.baseline ?? baselineFile(project);
  const isNamed = options.baseline ?? project.config.baseline;
  if (!isNamed && !existsSync(file))
    return skippedAll(kinds, 'the baseline', 'there is none; make one with: toolreel baseline');
  const baseline = readSummary(file);
  const recent = await recentWork(project, baseline, options);
  if (!recent) return skippedAll(kinds, 'recent sessions', 'nothing was observed or run since the baseline');
  const checks = [modelDrift(baseline, recent), ...behaviourDrift(baseline, recent, project.config.gate)];
  return checks.filter(({ kind }) => options.only.includes(kind));
}

/** Gives the exit code. A job that could not look does not pass for one that found nothing. */
export async function drift(names: readonly string[], options: DriftOptions): Promise<number> {
  const project = await loadProject(options);
  recoverInterrupted(project);
  // What is only read from disk comes first: a fault there must not cost credits.
  const found = (await againstBaseline(project, options)).concat(
    await againstRecordings(project, names, options),
  );
  const checks = found.map(
    (check): DriftCheck =>
      options.failOnValues && check.status === 'values' ? { ...check, status: 'drift' } : check,
  );
  showChecks(checks, options.json === true);
  if (checks.some(({ status }) => status === 'drift')) return EXIT_FINDING;
  return checks.some(wasMade) && checks.every(({ status }) => status !== 'failed') ? 0 : EXIT_COULD_NOT_RUN;
}
