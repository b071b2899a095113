import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import type { PackedPage } from '../../evaluation/report/html/document.js';
import { runPage } from '../../evaluation/report/html/run-page.js';
import { RUN_FILE } from '../../evaluation/runs/format.js';
import { readGateReport } from '../../evaluation/runs/gate-report.js';
import { runFolders } from '../../evaluation/runs/latest.js';
import type { Project } from '../../project/config/project.js';
import { recordingNames, recordingsFolder } from '../../traffic/recordings/read.js';
import { missesOfRun } from '../tune/run-misses.js';
import { pageAddress } from './address.js';
import { sessionPage } from './calls-pages.js';
import { homePage } from './index/home-page.js';
import { DescriptionCache } from './index/listing.js';
import { readJournal } from './read-journal.js';
import { recordingPage } from './recording/page.js';

/** What an open page has, when it asks for news. */
export interface ShownPage {
  version: string;
  /** The number that the next pack gets. */
  nextPack: number;
}

type FoundPage = PackedPage | 'unchanged' | undefined;

/** The pages of `toolreel view`. A name in an address is looked up in a list, never used as a path. */
export class Site {
  private namedRun: string | undefined;
  private readonly descriptions = new DescriptionCache();

  constructor(private readonly project: Project) {}

  /** The address of a run folder, a run's id, a recording or a session. */
  async start(target: string): Promise<string> {
    const { project } = this;
    if (existsSync(join(target, RUN_FILE))) this.namedRun = resolve(target);
    const run = this.namedRun ?? runFolders(project).find((dir) => basename(dir) === target);
    if (run) return pageAddress('runs', displayPath(run));
    const recording = recordingNames(project).find(
      (name) => name === target || join(recordingsFolder(project), name) === resolve(target),
    );
    if (recording) return pageAddress('recordings', recording);
    if (await readJournal(project, ({ sessions }) => sessions.find(target)))
      return pageAddress('sessions', target);
    throw new ToolreelError(
      'not_found',
      `"${target}" is not a run folder, a recording or a session`,
      'Run "toolreel view" alone to list them.',
    );
  }

  async page({ pathname, searchParams }: URL, shown?: ShownPage): Promise<FoundPage> {
    const { project } = this;
    const name = searchParams.get('name') ?? '';
    switch (pathname) {
      case '/': {
        const page = await homePage(project, () => this.runs(), searchParams, this.descriptions);
        return page.version === shown?.version ? 'unchanged' : { page };
      }
      case '/runs': {
        const dir = this.runs().find((one) => displayPath(one) === name);
        return dir ? runPage(dir, readGateReport(dir), await missesOfRun(project, dir)) : undefined;
      }
      case '/recordings':
        return recordingNames(project).includes(name) ? recordingPage(project, name) : undefined;
      case '/sessions':
        return this.session(name, searchParams.get('key'), shown);
      default:
        return undefined;
    }
  }

  private runs(): string[] {
    return [...new Set([...(this.namedRun ? [this.namedRun] : []), ...runFolders(this.project)])];
  }

  /** Without a key it is the newest session of that id. */
  private session(id: string, key: string | null, shown: ShownPage | undefined): Promise<FoundPage> {
    return readJournal(this.project, async (journal): Promise<FoundPage> => {
      const session = key === null ? journal.sessions.find(id) : journal.sessions.byKey(Number(key));
      if (session?.id !== id) return undefined;
      const version = session.closedAt
        ? undefined
        : `${session.key}.${journal.calls.counts(session.key).size}`;
      if (shown && shown.version === version) return 'unchanged';
      const { page, packs } = await sessionPage(this.project, journal, session, shown?.nextPack);
      return { page: { ...page, version }, packs };
    });
  }
}
