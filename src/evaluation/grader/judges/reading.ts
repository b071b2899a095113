import type { Json } from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import type { JudgeReply } from '../../runs/judge-exchange.js';
import { type Backend, JudgeFault, tooLarge } from './backend.js';
import { tryParseReplyJson } from './chat-reply.js';
import { httpFault, isGoodReply } from './http-fault.js';
import { requirePinnedModel } from './pinned-model.js';
import { type Receipt, receiptOf } from './receipt.js';

/** Some local servers drop what does not fit their window and say nothing. No text packs this tightly. */
const MAX_CHARS_PER_TOKEN = 12;
const LEAST_CHARS_TO_SUSPECT = 20_000;

export interface Reader<T> {
  settings: JudgeSettings;
  unwrap: Backend['unwrap'];
  /** The size of the request. */
  chars: number;
  /** Throws JudgeFault unless the reply is valid. */
  content: (reply: Json) => T;
}

/** What a reply says, or why it is of no use. A reply that was not charged for has no receipt. */
export interface Reading<T> {
  content: T | JudgeFault;
  receipt?: Receipt;
}

function requireWholePrompt({ inputTokens }: Receipt, { settings, chars }: Reader<unknown>): void {
  if (settings.backend !== 'llm' || !inputTokens || chars < LEAST_CHARS_TO_SUSPECT) return;
  if (chars / inputTokens <= MAX_CHARS_PER_TOKEN) return;
  throw tooLarge(`the server read only ${inputTokens} tokens of ${chars} characters`);
}

export function readReply<T>(reply: JudgeReply, reader: Reader<T>): Reading<T> {
  const { settings } = reader;
  if (!isGoodReply(reply)) return { content: httpFault(reply, settings) };
  let receipt: Receipt = { model: null, inputTokens: null, outputTokens: null, usd: null };
  try {
    const parsed = tryParseReplyJson(reply.body);
    if (parsed === undefined) throw new JudgeFault('parse_failed', "the judge's reply is not JSON");
    const body = reader.unwrap(parsed);
    receipt = receiptOf(settings, body);
    requirePinnedModel(receipt.model, settings);
    requireWholePrompt(receipt, reader);
    return { content: reader.content(body), receipt };
  } catch (error) {
    if (error instanceof JudgeFault) return { content: error, receipt };
    throw error;
  }
}
