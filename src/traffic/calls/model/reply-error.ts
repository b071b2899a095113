import { textAt } from '../../../base/json/paths.js';
import { asText, type Json, type JsonObject, valueAt } from '../../../base/json/value.js';

/** Where the APIs put an error once they have sent 200, in a whole reply or in an event. */
const PLACES = [
  ['error'],
  ['response', 'error'],
  ['choices', 0, 'error'],
  ['x_groq', 'error'],
  ['delta', 'error'],
];
const OF_THE_MOMENT =
  /overload|rate.?limit|throttl|server.?error|api_error|unavailable|timeout|exhausted|^(?:408|429|5\d\d)\b/i;
const OF_THE_REQUEST =
  /invalid|validation|context[_ ](?:length|size|window)|too[_ ](?:long|large)|policy|filter|authenticat|permission|not[_ ]found|quota|billing|tool_use_failed|^4\d\d\b/i;

function errorOf(piece: JsonObject): Json | undefined {
  const stated = PLACES.map((place) => valueAt(piece, ...place)).find(Boolean);
  if (stated || piece.type === 'error') return stated ?? { ...piece, type: null };
  const outcome = piece.response ?? piece.interaction ?? piece;
  if (valueAt(outcome, 'status') === 'failed') return valueAt(outcome, 'errors', 0) ?? 'failed';
  const ending = textAt(piece.delta ?? valueAt(piece, 'choices', 0) ?? piece, 'finish_reason');
  return ending?.toLowerCase() === 'error' ? 'ended in an error' : undefined;
}

/** The error that a model's API reports under a 2xx status, as "overloaded_error: Overloaded". */
export function errorAmong(pieces: JsonObject[]): string | undefined {
  const error = pieces.map(errorOf).find(Boolean);
  if (!error) return undefined;
  const parts = ['code', 'type', 'status', 'message'].map((name) => asText(valueAt(error, name) ?? ''));
  return [...new Set(parts)].filter(Boolean).join(': ') || asText(error);
}

/** Whether the same request may well succeed next time. The API had accepted it, so that is assumed. */
export function isPassingError(error: string): boolean {
  return OF_THE_MOMENT.test(error) || !OF_THE_REQUEST.test(error);
}
