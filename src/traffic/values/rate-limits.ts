import { protocolNamed } from '../calls/protocols.js';
import { headerValue, type WireResponse } from '../calls/wire.js';
import type { MessageField } from './fields.js';
import { answerFields } from './messages.js';
import { idNameOf, namesMeasurement, plainName } from './vocabulary.js';

/** A refusal is short. */
const MAX_REFUSAL_BYTES = 4096;
const MAX_REFUSAL_LENGTH = 600;
const REFUSAL =
  /rate[ _-]?limit|too[ _-]?many[ _-]?requests|throttl(ed|ing)|(quota|throughput|request[ _-]?limit).{0,20}(exceeded|exhausted)|exceeded.{0,30}quota|over_query_limit|resource_exhausted|call frequency/i;
/** The names under which an API speaks about the call, and not about its data. */
const ABOUT_THE_CALL =
  /^((err(or)?s?|fault)_?(response|code|type|message|msg|string|description)?|message|msg|note|information|status(_code)?|code|type|details?|reason|result|response|extensions|content|text|body)$/;

function isAboutCall({ path, siblings }: MessageField): boolean {
  const has = (test: (name: string) => boolean): boolean => siblings.some(({ name }) => test(name));
  const isOfThing =
    has((name) => idNameOf(name) !== undefined && !namesMeasurement(name)) &&
    !has((name) => name === 'jsonrpc');
  const isNamedSo = (step: string | number, at: number): boolean =>
    typeof step === 'string' ? ABOUT_THE_CALL.test(plainName(step)) : at > 0 && path[at - 1] !== 'result';
  // An event stream's first step counts its events.
  const isEvent = typeof path[0] === 'number' && /^(result|error)$/.test(String(path[1]));
  return !isOfThing && path.every((step, at) => isNamedSo(step, at) || (at === 0 && isEvent));
}

function saysRefusal({ name, value }: MessageField): boolean {
  return value === '429'
    ? /code|status/i.test(name)
    : value.length <= MAX_REFUSAL_LENGTH && REFUSAL.test(value);
}

/**
 * Whether an API asks for a pause. GitHub says it with a 403, AWS with a 400, and GraphQL, MCP and many others in the
 * body of a 200. A ticket whose text is "Rate limit exceeded" is data.
 */
export function isRateLimit(response: WireResponse): boolean {
  const { status, headers, body } = response;
  if (status === 429) return true;
  const isSpent =
    headerValue(headers, 'retry-after') !== undefined ||
    headerValue(headers, 'x-ratelimit-remaining') === '0';
  if (status === 403) return isSpent || REFUSAL.test(body.toString());
  return (
    body.length <= MAX_REFUSAL_BYTES &&
    answerFields(protocolNamed('http'), response).some((field) => saysRefusal(field) && isAboutCall(field))
  );
}
