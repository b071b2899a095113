import { sum } from '../../../base/arithmetic.js';
import type { JsonObject } from '../../../base/json/value.js';
import { EXCHANGE_FORMAT, type JudgeExchange, type JudgeReply } from '../../runs/judge-exchange.js';
import { JudgeFault } from './backend.js';
import { type Reader, readReply } from './reading.js';
import { totalOf } from './receipt.js';
import type { JudgeService } from './service.js';

export interface JudgeAnswer<T> {
  content: T | JudgeFault;
  /** Absent when nothing was sent. */
  exchange?: JudgeExchange;
}

function exchangeOf(body: JsonObject, replies: JudgeReply[], reader: Reader<unknown>): JudgeExchange {
  const receipts = replies.flatMap((reply) => readReply(reply, reader).receipt ?? []);
  return {
    format: EXCHANGE_FORMAT,
    requestedModel: reader.settings.model,
    resolvedModel: receipts.at(-1)?.model ?? null,
    cost: {
      latencyMs: sum(replies.map(({ latencyMs }) => latencyMs)),
      inputTokens: totalOf(receipts.map(({ inputTokens }) => inputTokens)),
      outputTokens: totalOf(receipts.map(({ outputTokens }) => outputTokens)),
      usd: totalOf(receipts.map(({ usd }) => usd)),
    },
    request: { url: reader.settings.endpoint, body },
    replies,
  };
}

/** A chat model whose reply cannot be parsed is asked once more. No other invalid reply gets a second try. */
export async function ask<T>(
  service: JudgeService,
  body: JsonObject,
  reader: Reader<T>,
): Promise<JudgeAnswer<T>> {
  const replies: JudgeReply[] = [];
  const askOnce = async (): Promise<T | JudgeFault> => {
    const sent = await service.send(body, reader);
    replies.push(...sent.replies);
    return sent.content;
  };
  let content = await askOnce();
  const isUnparsed = content instanceof JudgeFault && content.tag === 'parse_failed';
  if (isUnparsed && reader.settings.backend === 'llm') content = await askOnce();
  return { content, exchange: replies.length > 0 ? exchangeOf(body, replies, reader) : undefined };
}
