import { basename } from 'node:path';
import { explain } from '../../../base/errors.js';
import { hashJson } from '../../../base/json/hash.js';
import type { HomeList, Page } from '../../../evaluation/report/html/page.js';
import type { Project } from '../../../project/config/project.js';
import { recordingNames } from '../../../traffic/recordings/read.js';
import { readJournal } from '../read-journal.js';
import { recordingEntry, runEntry, sessionEntry } from './entries.js';
import { type DescriptionCache, type IndexEntry, pageOfList } from './listing.js';

const HEADINGS = {
  runs: { title: 'Recent runs', whenEmpty: 'toolreel eval' },
  recordings: { title: 'Recordings', whenEmpty: 'toolreel record' },
  sessions: { title: 'Recent sessions', whenEmpty: 'toolreel replay' },
  trials: { title: "Trials' sessions", whenEmpty: 'toolreel run' },
};

type Listing = ReturnType<typeof pageOfList>;

/** `asked` has the search as `q`, the filter as `show`, and each list's page under the list's id. */
export async function homePage(
  project: Project,
  runs: () => string[],
  asked: URLSearchParams,
  cache: DescriptionCache,
): Promise<Page> {
  const words = (asked.get('q') ?? '').toLowerCase().split(/\s+/).filter(Boolean);

  /** A list that cannot be read says why, and the others are shown. */
  async function list(
    id: HomeList['id'],
    read: (pageOf: (entries: IndexEntry[]) => Listing) => Promise<Listing | undefined> | Listing,
  ): Promise<HomeList> {
    const query = {
      words,
      onlyFailures: asked.get('show') === 'failed',
      page: Number.parseInt(asked.get(id) ?? '', 10) || 1,
    };
    const empty = { id, ...HEADINGS[id], ...pageOfList([], query) };
    try {
      return { ...empty, ...(await read((entries) => pageOfList(entries, query))) };
    } catch (error) {
      return { ...empty, problem: explain(error) };
    }
  }
  const sessions = (id: 'sessions' | 'trials'): Promise<HomeList> =>
    list(id, (pageOf) =>
      readJournal(project, (journal) => {
        const headings = journal.sessions.headings(id === 'trials' ? 'trials' : 'others');
        return pageOf(headings.map((session) => sessionEntry(journal, session, cache)));
      }),
    );
  const lists = [
    await list('runs', (pageOf) => pageOf(runs().map((dir) => runEntry(dir, cache)))),
    await list('recordings', (pageOf) =>
      pageOf(recordingNames(project).map((name) => recordingEntry(project, name, cache))),
    ),
    await sessions('sessions'),
    await sessions('trials'),
  ];
  return { kind: 'home', title: basename(project.root), lists, version: hashJson(lists) };
}
