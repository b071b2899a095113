import { entryOf } from '../../base/map-entry.js';
import { SearchedBytes } from '../../base/searched-bytes.js';

/** So many answers before a call are searched for a value, and as many from the take's start. */
const ANSWERS_SEARCHED = 200;

interface OpenAnswer {
  body: SearchedBytes;
  isModel?: boolean;
}

/** Searches a take's answers. They are kept for one step, in which a bulk write asks about each of its rows. */
export class EarlierAnswers {
  private readonly open = new Map<number, OpenAnswer>();
  private willClose = false;

  constructor(
    private readonly bodyAt: (position: number) => Buffer,
    private readonly isModelAt: (position: number) => boolean,
  ) {}

  private makeRoom(): void {
    if (this.open.size > 4 * ANSWERS_SEARCHED) this.open.clear();
    if (this.willClose) return;
    this.willClose = true;
    queueMicrotask(() => {
      this.open.clear();
      this.willClose = false;
    });
  }

  /** Whether the API had shown this value before the call at that position. */
  show(value: string, position: number): boolean {
    this.makeRoom();
    const spellings = [...new Set([value, JSON.stringify(value).slice(1, -1)])];
    for (
      let at = position - 1;
      at >= 0;
      at = at === position - ANSWERS_SEARCHED ? Math.min(at, ANSWERS_SEARCHED) - 1 : at - 1
    ) {
      const answer = entryOf(this.open, at, (): OpenAnswer => ({ body: new SearchedBytes(this.bodyAt(at)) }));
      if (!spellings.some((text) => answer.body.includes(text))) continue;
      // A model repeats what the agent is about to send.
      answer.isModel ??= this.isModelAt(at);
      if (!answer.isModel) return true;
    }
    return false;
  }
}
