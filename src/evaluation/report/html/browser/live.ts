import { useEffect, useState } from 'preact/hooks';
import { NEXT_PACK_HEADER, PAGE_VERSION_HEADER, type Page, type PageUpdate } from '../page.js';
import { currentPacks, replacePacks } from './packs.js';
import { link, type PageRoute } from './route.js';

const PAUSE_MS = 1000;
const TYPING_PAUSE_MS = 150;
/** A page that is slow to make is asked for less often, so that the viewer stays mostly idle. */
const PAUSE_PER_BUSY_MS = 4;

/** Undefined when nothing has changed. */
async function fetchUpdate(version: string, query: string): Promise<PageUpdate | undefined> {
  const headers = { [PAGE_VERSION_HEADER]: version, [NEXT_PACK_HEADER]: String((await currentPacks()).to) };
  const response = await fetch(`${location.pathname}${query}`, { headers });
  if (response.status === 204) return undefined;
  const update: PageUpdate = await response.json();
  if (update.page.kind === 'problem') throw new Error(update.page.message);
  return update;
}

export interface LivePage {
  page: Page;
  /** Why the last request for news failed. */
  fault?: string;
  /** The index came unfiltered, and the answer to its address's filters is not yet here. */
  isWaiting?: boolean;
}

/** Keeps a page of the viewer up to date while it can change. The index is also searched and paged this way. */
export function useLivePage(first: Page, route: PageRoute): LivePage {
  const query = first.kind === 'home' ? link(route).replace('#', '?') : location.search;
  const [live, setLive] = useState<LivePage>({
    page: first,
    isWaiting: first.kind === 'home' && link(route) !== link({}),
  });
  useEffect(() => {
    let { version } = live.page;
    let isStopped = false;
    const pause = (ms: number): Promise<void> => new Promise((resume) => setTimeout(resume, ms));
    async function follow(): Promise<void> {
      await pause(live.isWaiting ? 0 : TYPING_PAUSE_MS);
      while (!isStopped && version !== undefined) {
        const started = performance.now();
        const news = await fetchUpdate(version, query).catch((error: Error) => error);
        if (isStopped) return;
        if (news instanceof Error) {
          const fault = news instanceof TypeError ? 'The viewer has stopped.' : news.message;
          setLive(({ page }) => ({ page, fault }));
        } else if (news) {
          await replacePacks(news.packs);
          version = news.page.version;
          setLive({ page: news.page });
        } else setLive((last) => (last.fault || last.isWaiting ? { page: last.page } : last));
        await pause(Math.max(PAUSE_MS, PAUSE_PER_BUSY_MS * (performance.now() - started)));
        while (document.hidden && !isStopped) await pause(PAUSE_MS);
      }
    }
    follow();
    return () => {
      isStopped = true;
    };
  }, [query]);
  return live;
}
