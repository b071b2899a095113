import type { Json } from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import type { Rubric } from '../../../project/config/rubric.js';
import type { JudgeIdentity, JudgeResult } from '../../runs/judge-result.js';
import { keepRubric } from '../../runs/judge-rubrics.js';
import type { Allowance } from '../allowance.js';
import { type Backend, type Grades, JudgeFault, tooLarge } from './backend.js';
import { chatBackend } from './chat.js';
import type { Evidence } from './evidence.js';
import { jevBackend } from './jev.js';
import { type Folders, type SavedAnswer, SavedReplies } from './saved-replies.js';
import { type Scored, scoreGrades } from './score.js';
import { JudgeService } from './service.js';

/** Jev takes 32,000 tokens, and has been seen to refuse 67,500 characters. */
const DEFAULT_MAX_CHARS = { jev: 64_000, llm: 300_000 };
const NO_COST = { latencyMs: 0, inputTokens: 0, outputTokens: 0, usd: 0 };

export interface HashedRubric {
  rubric: Rubric;
  hash: string;
}

export interface JudgeOptions extends Folders {
  /** The chat judge's prompt. */
  prompt: string;
  askAgain: boolean;
  env: NodeJS.ProcessEnv;
  allowance?: Allowance;
}

export function maxCharsOf({ maxChars, backend }: JudgeSettings): number {
  return maxChars ?? DEFAULT_MAX_CHARS[backend];
}

function incomplete({ message }: JudgeFault): Scored {
  return { verdict: 'incomplete', reasons: [message], score: null, dimensions: [], questions: [] };
}

/** One judge, of either backend, for the length of one grading. */
export class Judge {
  readonly identity: JudgeIdentity;
  readonly #backend: Backend;
  readonly #service: JudgeService;
  readonly #replies: SavedReplies;
  readonly #keptRubrics = new Set<string>();
  readonly #gradeReaders = new Map<string, ReturnType<Backend['gradesIn']>>();

  constructor(
    readonly settings: JudgeSettings,
    private readonly options: JudgeOptions,
  ) {
    this.identity = { backend: settings.backend, api: settings.api, requestedModel: settings.model };
    this.#backend = settings.backend === 'jev' ? jevBackend(settings) : chatBackend(settings, options.prompt);
    this.#service = new JudgeService(settings, options.env, options.allowance);
    this.#replies = new SavedReplies(this.#service, options, options.askAgain);
  }

  /** More than the requests in flight: equal trials wait for one reply, and a slow one holds up the rest. */
  get trialsAtOnce(): number {
    return this.settings.concurrency * 8;
  }

  /** Throws when this judge cannot take the rubric. */
  requireUsable(rubric: Rubric): void {
    this.#backend.request({}, rubric);
  }

  async #answer({ record }: Evidence, { rubric, hash }: HashedRubric): Promise<SavedAnswer<Grades>> {
    const { settings } = this;
    const { body, chars } = this.#backend.request(record, rubric);
    const limit = maxCharsOf(settings);
    if (chars > limit) {
      return {
        content: tooLarge(`${chars} characters, and judge.maxChars is ${limit}`),
        path: '',
        reused: false,
      };
    }
    const readGrades = this.#gradeReaders.get(hash) ?? this.#backend.gradesIn(rubric);
    this.#gradeReaders.set(hash, readGrades);
    const content = (reply: Json): Grades => readGrades(reply, record);
    return this.#replies.answer(body, { settings, unwrap: this.#backend.unwrap, chars, content });
  }

  /** Whatever the service does, the result says so. It throws only when the judge is not set up. */
  async judge(evidence: Evidence, hashed: HashedRubric): Promise<JudgeResult> {
    if (!this.#keptRubrics.has(hashed.hash)) keepRubric(this.options.runDir, hashed.hash, hashed.rubric);
    this.#keptRubrics.add(hashed.hash);
    const { content, exchange, path, reused } = await this.#answer(evidence, hashed);
    const isFault = content instanceof JudgeFault;
    return {
      ...this.identity,
      resolvedModel: exchange?.resolvedModel ?? null,
      ...(isFault ? incomplete(content) : scoreGrades(content, hashed.rubric)),
      error: isFault ? content.tag : null,
      threshold: hashed.rubric.pass_threshold ?? null,
      hashes: { rubric: hashed.hash, ...evidence.hashes },
      exchange: exchange ? path : null,
      reused,
      ...(exchange?.cost ?? NO_COST),
    };
  }

  close(): Promise<void> {
    return this.#service.close();
  }
}
