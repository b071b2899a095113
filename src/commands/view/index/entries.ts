import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { displayPath } from '../../../base/files/display-path.js';
import { plural } from '../../../base/text/figures.js';
import { GATE_HEADLINES } from '../../../evaluation/report/gate-wording.js';
import { GATE_FILE, RUN_FILE, SUMMARY_FILE } from '../../../evaluation/runs/format.js';
import { readGateReport } from '../../../evaluation/runs/gate-report.js';
import { readRun } from '../../../evaluation/runs/run.js';
import { readSummary } from '../../../evaluation/runs/summary.js';
import type { Project } from '../../../project/config/project.js';
import type { Journal } from '../../../proxy/journal/journal.js';
import type { SessionHeading } from '../../../proxy/journal/sessions.js';
import { exploredPath } from '../../../traffic/recordings/explored.js';
import { HEAD_FILE } from '../../../traffic/recordings/format.js';
import { exploredFiles, recordingDir, takeIds, takePath } from '../../../traffic/recordings/read.js';
import { pageAddress } from '../address.js';
import { readRecordingFiles } from '../recording/files.js';
import { type Description, type DescriptionCache, type IndexEntry, stampOfFiles } from './listing.js';

function describeRun(dir: string): Description {
  if (!existsSync(join(dir, SUMMARY_FILE))) {
    const status = { tone: 'skipped', text: 'Not graded' } as const;
    return { note: '', status, time: readRun(dir).startedAt, isFailure: false };
  }
  const { pass = 0, runs = 0, run, cases, subjects = {} } = readSummary(dir);
  const verdict = readGateReport(dir)?.verdict;
  const commit = run?.git?.commit ?? '';
  return {
    note: [`${pass} of ${plural(runs, 'trial')} passed`, commit.slice(0, 7)].filter(Boolean).join(' · '),
    status: { tone: verdict ?? 'skipped', text: verdict ? GATE_HEADLINES[verdict] : 'Not gated' },
    time: run?.startedAt,
    isFailure: verdict ? verdict !== 'pass' : pass < runs,
    words: [commit, ...Object.keys(cases), ...Object.keys(subjects)],
  };
}

export function runEntry(dir: string, cache: DescriptionCache): IndexEntry {
  const href = pageAddress('runs', displayPath(dir));
  const files = [RUN_FILE, SUMMARY_FILE, GATE_FILE].map((name) => join(dir, name));
  return {
    name: basename(dir),
    href,
    describe: () => cache.get(href, stampOfFiles(files), () => describeRun(dir)),
  };
}

function describeRecording(project: Project, name: string): Description {
  const { recording, others } = readRecordingFiles(project, name);
  const unusable = [...others.values()].filter(Boolean).length;
  const upstreams = recording.head.upstreams.map((upstream) => upstream.name);
  return {
    note: [plural(recording.takes.length, 'take'), ...upstreams].join(' · '),
    status: unusable > 0 ? { tone: 'block', text: plural(unusable, 'unusable file') } : undefined,
    time: recording.takes.at(-1)?.recordedAt,
    isFailure: unusable > 0,
  };
}

export function recordingEntry(project: Project, name: string, cache: DescriptionCache): IndexEntry {
  const href = pageAddress('recordings', name);
  const describe = (): Description => {
    const dir = recordingDir(project, name);
    const takes = takeIds(dir).map((id) => takePath(dir, id));
    const explored = exploredFiles(dir).map((id) => exploredPath(dir, id));
    const stamp = stampOfFiles([join(dir, HEAD_FILE), ...takes, ...explored]);
    return cache.get(href, stamp, () => describeRecording(project, name));
  };
  return { name, href, describe };
}

function describeSession(
  journal: Journal,
  { key, mode, recordings, startedAt, isOpen }: SessionHeading,
): Description {
  const { calls, unrecorded, blocked, failed } = journal.calls.counts(key);
  const troubles = Object.entries({ unrecorded, blocked, failed }).flatMap(([outcome, count]) =>
    count > 0 ? `${count} ${outcome}` : [],
  );
  return {
    note: [mode, ...recordings, plural(calls, 'call'), ...(isOpen ? ['still open'] : [])].join(' · '),
    status: troubles.length > 0 ? { tone: 'block', text: troubles.join(', ') } : undefined,
    time: startedAt,
    isFailure: troubles.length > 0,
  };
}

export function sessionEntry(journal: Journal, session: SessionHeading, cache: DescriptionCache): IndexEntry {
  const href = pageAddress('sessions', session.id, session.key);
  const read = (): Description => describeSession(journal, session);
  return {
    name: session.id,
    href,
    describe: session.isOpen ? read : () => cache.get(href, session.startedAt, read),
  };
}
