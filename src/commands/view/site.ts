import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { messageOf, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { plural } from '../../base/text/figures.js';
import { GATE_HEADLINES } from '../../evaluation/report/gate-wording.js';
import type { PackedPage } from '../../evaluation/report/html/document.js';
import type { Listed } from '../../evaluation/report/html/page.js';
import { runPage } from '../../evaluation/report/html/run-page.js';
import { RUN_FILE, SUMMARY_FILE } from '../../evaluation/runs/format.js';
import { readGateReport } from '../../evaluation/runs/gate-report.js';
import { runFolders } from '../../evaluation/runs/latest.js';
import { readSummary } from '../../evaluation/runs/summary.js';
import type { Project } from '../../project/config/project.js';
import { Journal } from '../../proxy/journal/journal.js';
import { recordingDir, recordingNames, takeIds } from '../../traffic/recordings/read.js';
import { missesOfRun } from '../tune/run-misses.js';
import { sessionPage } from './calls-pages.js';
import { recordingPage } from './recording/page.js';

const MOST_LISTED = 50;

type Section = 'runs' | 'recordings' | 'sessions';

function address(section: Section, name: string): string {
  return `/${section}?${new URLSearchParams({ name })}`;
}

/** One damaged run must not take the list down. */
function runNote(dir: string): Pick<Listed, 'note' | 'status' | 'time'> {
  if (!existsSync(join(dir, SUMMARY_FILE)))
    return { note: '', status: { tone: 'skipped', text: 'Not graded' } };
  try {
    const { pass = 0, runs = 0, run } = readSummary(dir);
    const verdict = readGateReport(dir)?.verdict;
    return {
      note: `${pass} of ${plural(runs, 'trial')} passed`,
      status: { tone: verdict ?? 'skipped', text: verdict ? GATE_HEADLINES[verdict] : 'Not gated' },
      time: run?.startedAt,
    };
  } catch (error) {
    return { note: messageOf(error), status: { tone: 'block', text: 'Unreadable' } };
  }
}

/** The pages of `toolreel view`. A name in an address is looked up in a list, never used as a path. */
export class Site {
  private namedRun: string | undefined;

  constructor(private readonly project: Project) {}

  /** The address of a run folder, a run's id, a recording or a session. */
  async start(target: string): Promise<string> {
    if (existsSync(join(target, RUN_FILE))) this.namedRun = resolve(target);
    const run = this.namedRun ?? runFolders(this.project).find((dir) => basename(dir) === target);
    if (run) return address('runs', displayPath(run));
    const recording = recordingNames(this.project).find(
      (name) => name === target || recordingDir(this.project, name) === resolve(target),
    );
    if (recording) return address('recordings', recording);
    if (await this.inJournal(({ sessions }) => sessions.find(target))) return address('sessions', target);
    throw new ToolreelError(
      'not_found',
      `"${target}" is not a run folder, a recording or a session`,
      'Run "toolreel view" alone to list them.',
    );
  }

  async page({ pathname, searchParams }: URL): Promise<PackedPage | undefined> {
    const { project } = this;
    const name = searchParams.get('name') ?? '';
    switch (pathname) {
      case '/':
        return this.home();
      case '/runs': {
        const dir = this.runs().find((one) => displayPath(one) === name);
        return dir ? runPage(dir, readGateReport(dir), await missesOfRun(project, dir)) : undefined;
      }
      case '/recordings':
        return recordingNames(project).includes(name) ? recordingPage(project, name) : undefined;
      case '/sessions':
        return this.inJournal((journal) => {
          const session = journal.sessions.find(name);
          return session && sessionPage(this.project, journal, session);
        });
      default:
        return undefined;
    }
  }

  private runs(): string[] {
    return [...new Set([...(this.namedRun ? [this.namedRun] : []), ...runFolders(this.project)])];
  }

  private async inJournal<T>(read: (journal: Journal) => T | Promise<T>): Promise<T | undefined> {
    if (!Journal.existsIn(this.project)) return undefined;
    const journal = new Journal(this.project);
    try {
      return await read(journal);
    } finally {
      journal.close();
    }
  }

  private async home(): Promise<PackedPage> {
    const { project } = this;
    const runs = this.runs()
      .slice(0, MOST_LISTED)
      .map((dir) => ({ name: basename(dir), href: address('runs', displayPath(dir)), ...runNote(dir) }));
    const recordings = recordingNames(project).map((name) => ({
      name,
      href: address('recordings', name),
      note: plural(takeIds(recordingDir(project, name)).length, 'take'),
    }));
    const recent = (await this.inJournal(({ sessions }) => sessions.recent(MOST_LISTED))) ?? [];
    const sessions = recent.map(({ id, mode, about, startedAt, closedAt }) => ({
      name: id,
      href: address('sessions', id),
      note: [mode, ...about.recordings, ...(closedAt ? [] : ['still open'])].join(' · '),
      time: startedAt,
    }));
    const lists = [
      { title: 'Recent runs', whenEmpty: 'toolreel eval', items: runs },
      { title: 'Recordings', whenEmpty: 'toolreel record', items: recordings },
      { title: 'Recent sessions', whenEmpty: 'toolreel replay', items: sessions },
    ];
    return { page: { kind: 'home', title: basename(project.root), lists } };
  }
}
