import { asText, isObject, type Json, tryParseJson, valueAt } from '../../../base/json/value.js';
import { JUDGE_APIS, type JudgeApi } from '../../../project/config/judge.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import { errorAmong, isPassingError } from '../../../traffic/calls/model/reply-error.js';
import type { JudgeReply } from '../../runs/judge-exchange.js';
import { JudgeFault, tooLarge } from './backend.js';

const CLOUDFLARE_ALLOWANCE_SPENT = 3036;
const MAX_DETAIL_CHARS = 300;
const TOO_LARGE = /max_tokens_exceeded|context[_ ](length|size|window)|prompt is too long/i;

/** A 429 that no wait will cure. */
function isOutOfCredit(body: Json | undefined): boolean {
  return (
    valueAt(body, 'errors', 0, 'code') === CLOUDFLARE_ALLOWANCE_SPENT ||
    valueAt(body, 'error', 'code') === 'insufficient_quota'
  );
}

/** A gateway that has sent 200 can report an error only in the body. This is the status that such an error stands for. */
function statusOf({ status, body }: JudgeReply): number | null {
  const parsed = status !== null && status < 300 ? tryParseJson(body) : undefined;
  const error = isObject(parsed) && errorAmong([parsed]);
  if (!error) return status;
  return Number(/^[45]\d\d\b/.exec(error)?.[0] ?? (isPassingError(error) ? 503 : 400));
}

export function isGoodReply(reply: JudgeReply): boolean {
  const status = statusOf(reply);
  return status !== null && status >= 200 && status < 300;
}

/** As each service's own SDK decides. Only the chat APIs know 409 and `x-should-retry`. */
export function isWorthRetrying(api: JudgeApi, reply: JudgeReply, shouldRetry: unknown): boolean {
  const status = statusOf(reply);
  if (status === null) return true;
  if (isGoodReply(reply) || isOutOfCredit(tryParseJson(reply.body))) return false;
  const isChat = JUDGE_APIS[api].backend === 'llm';
  if (isChat && (shouldRetry === 'true' || shouldRetry === 'false')) return shouldRetry === 'true';
  return status === 408 || status === 429 || status >= 500 || (isChat && status === 409);
}

/** About the key, the account or the address, so the next request will hardly fare better. */
export function isRefusal(reply: JudgeReply): boolean {
  return [401, 402, 403, 404].includes(statusOf(reply) ?? 0) || isOutOfCredit(tryParseJson(reply.body));
}

/** TypeSafe's `detail` is a string, an object or an array; Cloudflare has `errors`, chat APIs `error`. */
function detailOf(text: string): string {
  const body = tryParseJson(text);
  const found = ['detail', 'errors', 'error'].map((key) => valueAt(body, key)).find(Boolean) ?? text;
  const sentences = (Array.isArray(found) ? found : [found]).map((item) => {
    const parts = ['loc', 'error_type', 'code', 'message', 'msg'].map((key) => valueAt(item, key) ?? '');
    const words = parts.map((part) => (Array.isArray(part) ? part.join('.') : asText(part)));
    return words.filter(Boolean).join(': ') || asText(item);
  });
  return sentences.join('; ').replace(/\s+/g, ' ').trim().slice(0, MAX_DETAIL_CHARS);
}

function adviceFor(status: number, { keyEnv }: JudgeSettings): string {
  if (status === 401 || status === 403) return `; check ${keyEnv} and what it may use`;
  if (status === 402) return '; the account has no credit';
  if (status === 404 || status < 400) return '; check judge.url and judge.model';
  return '';
}

/** Why a reply that did not succeed is of no use. */
export function httpFault(reply: JudgeReply, settings: JudgeSettings): JudgeFault {
  const [status, body] = [statusOf(reply), reply.body];
  if (status === null) {
    return new JudgeFault(
      'transport_error',
      `the judge at ${new URL(settings.endpoint).host} failed: ${body}`,
    );
  }
  const detail = detailOf(body);
  const what = `${status === reply.status ? '' : 'an error inside '}HTTP ${reply.status}${detail ? `, ${detail}` : ''}`;
  if (status === 413 || (status === 400 && TOO_LARGE.test(body))) return tooLarge(what);
  return new JudgeFault('http_error', `the judge answered with ${what}${adviceFor(status, settings)}`);
}
