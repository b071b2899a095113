import { join } from 'node:path';
import { ToolreelError } from '../../../base/errors.js';
import { hashJson } from '../../../base/json/hash.js';
import type { JsonObject } from '../../../base/json/value.js';
import {
  exchangePath,
  type JudgeExchange,
  type JudgeReply,
  readExchange,
  writeExchange,
} from '../../runs/judge-exchange.js';
import { ask, type JudgeAnswer } from './ask.js';
import { JudgeFault } from './backend.js';
import { type Reader, readReply } from './reading.js';
import type { JudgeService } from './service.js';

export interface Folders {
  runDir: string;
  /** Keeps valid replies for later runs. */
  dataDir: string;
}

export interface SavedAnswer<T> extends JudgeAnswer<T> {
  /** The exchange's file in the run folder. */
  path: string;
  reused: boolean;
}

/** A damaged copy is only a reply that has to be asked for again. */
function tryReadExchange(file: string): JudgeExchange | undefined {
  try {
    return readExchange(file);
  } catch (error) {
    if (error instanceof ToolreelError && error.code !== 'newer_format') return undefined;
    throw error;
  }
}

function answerFrom<T>(exchange: JudgeExchange, reader: Reader<T>): JudgeAnswer<T> {
  return { content: readReply(exchange.replies.at(-1) as JudgeReply, reader).content, exchange };
}

/** Sends a request only when no valid reply to it is saved, and freezes each exchange in the run folder. */
export class SavedReplies {
  /** Requests met in this grading: whether each has an exchange in the run folder, once it is settled. */
  readonly #met = new Map<string, Promise<boolean>>();

  constructor(
    private readonly service: JudgeService,
    private readonly folders: Folders,
    /** Ignore what earlier gradings saved. */
    private readonly askAgain: boolean,
  ) {}

  async answer<T>(body: JsonObject, reader: Reader<T>): Promise<SavedAnswer<T>> {
    const { endpoint, model } = reader.settings;
    const path = exchangePath(hashJson({ endpoint, model, body }));
    const earlier = this.#met.get(path);
    const frozen = earlier && (await earlier) && readExchange(join(this.folders.runDir, path));
    if (frozen) return { ...answerFrom(frozen, reader), path, reused: true };

    const answer = this.#savedOrNew(path, body, reader);
    const isFrozen = answer.then(({ exchange }) => exchange !== undefined);
    this.#met.set(
      path,
      isFrozen.catch(() => false),
    );
    return answer;
  }

  async #savedOrNew<T>(path: string, body: JsonObject, reader: Reader<T>): Promise<SavedAnswer<T>> {
    const inRun = join(this.folders.runDir, path);
    const inCache = join(this.folders.dataDir, path);
    for (const file of this.askAgain ? [] : [inRun, inCache]) {
      const exchange = tryReadExchange(file);
      const saved = exchange && answerFrom(exchange, reader);
      if (!saved || saved.content instanceof JudgeFault) continue;
      if (file !== inRun) writeExchange(inRun, exchange);
      return { ...saved, path, reused: true };
    }
    const answer = await ask(this.service, body, reader);
    if (answer.exchange) writeExchange(inRun, answer.exchange);
    if (answer.exchange && !(answer.content instanceof JudgeFault)) writeExchange(inCache, answer.exchange);
    return { ...answer, path, reused: false };
  }
}
