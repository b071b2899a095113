import pLimit from 'p-limit';
import { ToolreelError } from '../../../base/errors.js';
import type { JsonObject } from '../../../base/json/value.js';
import { outwardAgent } from '../../../base/outward-agent.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import type { JudgeReply } from '../../runs/judge-exchange.js';
import type { Allowance } from '../allowance.js';
import { JudgeFault } from './backend.js';
import { httpFault, isRefusal, isWorthRetrying } from './http-fault.js';
import { type Connection, post } from './post.js';
import { type Reader, readReply } from './reading.js';

const MAX_REPLY_BYTES = 8 * 1024 * 1024;
/** After this many requests in a row were refused or used up their attempts, no more are sent. */
const MAX_FAILURES_IN_A_ROW = 8;

/** Throws unless the judge can be called. */
export function credentialOf(
  { keyEnv, needsKey, backend }: JudgeSettings,
  env: NodeJS.ProcessEnv,
): string | undefined {
  const key = env[keyEnv]?.trim() || undefined;
  if (!key && needsKey) {
    throw new ToolreelError(
      'judge_unusable',
      `the ${backend} judge needs a credential, and ${keyEnv} is not set`,
      'Set it, or pass --no-judge to grade with the other checks only.',
    );
  }
  if (key && /[^\x21-\x7e]/.test(key)) {
    throw new ToolreelError(
      'judge_unusable',
      `${keyEnv} holds a space or a character that is not ASCII`,
      'Set it to the key alone.',
    );
  }
  return key;
}

/** One model service: a bounded number of requests at a time, and no more once it is plainly no use. */
export class JudgeService {
  readonly #limit;
  #connection: Connection | undefined;
  #failuresInARow = 0;
  /** The reply that made it stop. */
  #stoppedBy: JudgeReply | undefined;

  constructor(
    private readonly settings: JudgeSettings,
    private readonly env: NodeJS.ProcessEnv,
    private readonly allowance?: Allowance,
  ) {
    this.#limit = pLimit(settings.concurrency);
  }

  /** Connects on first use, so that saved replies need no credential. */
  #connect(): Connection {
    const key = credentialOf(this.settings, this.env);
    return {
      settings: this.settings,
      key,
      dispatcher: outwardAgent(this.settings.endpoint, { maxResponseSize: MAX_REPLY_BYTES }),
      // A short key is a local server's dummy, such as "none", and a word that replies may well hold.
      redact: (text) => (key && key.length >= 12 ? text.replaceAll(key, 'REDACTED') : text),
    };
  }

  /** `content` is what the last reply says. With no `replies`, it is why nothing was sent. */
  send<T>(body: JsonObject, reader: Reader<T>): Promise<{ replies: JudgeReply[]; content: T | JudgeFault }> {
    return this.#limit(async () => {
      if (this.#stoppedBy) return { replies: [], content: httpFault(this.#stoppedBy, this.settings) };
      const refusal = this.allowance?.refusal;
      if (refusal)
        return { replies: [], content: new JudgeFault('over_budget', `the judge was not asked: ${refusal}`) };
      this.#connection ??= this.#connect();
      const replies = await post(this.#connection, body);
      const last = replies.at(-1) as JudgeReply;
      const failed = isRefusal(last) || isWorthRetrying(this.settings.api, last, undefined);
      this.#failuresInARow = failed ? this.#failuresInARow + 1 : 0;
      if (this.#failuresInARow >= MAX_FAILURES_IN_A_ROW) this.#stoppedBy = last;
      const { content, receipt } = readReply(last, reader);
      // A server that takes no credential sends no bill.
      if (receipt?.model && this.#connection.key) this.allowance?.pay(receipt.usd);
      return { replies, content };
    });
  }

  async close(): Promise<void> {
    this.#limit.clearQueue();
    await this.#connection?.dispatcher.destroy();
  }
}
