import { leavesOf } from '../../../base/json/leaves.js';
import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import { parsePairs } from '../../../traffic/calls/pairs.js';
import { splitTarget } from '../../../traffic/calls/wire.js';
import { plainName } from '../../../traffic/values/vocabulary.js';
import { isSingleValue, type WitnessedCall } from './clues.js';

const SAYS_NEXT = /^(next|end_cursor$|continuation|after$|cursor$)/;
const TAKES_CURSOR = /cursor|^(page|next|continuation|pagination)_token$|^(after|marker|continue)$/;
const TAKES_PAGE = /^page(_?(number|num|no))?$/;
const TAKES_OFFSET = /^(offset|skip|start|start_at|start_index)$/;
const TAKES_SIZE = /^(limit|per_page|page_size|max_results|count|size|first|top)$/;

const SURE = 0.7;
/** A list that may well be whole. */
const UNSURE = 0.03;

/** The query of a link to the next page. A value that the call has already keeps its type. */
function linkedArgs(link: string, args: JsonObject): JsonObject {
  const changed = Object.entries(parsePairs(splitTarget(link)[1])).filter(
    ([name, value]) => String(args[name]) !== value,
  );
  return Object.fromEntries(changed);
}

function listIn(answer: Json): Json[] {
  return [answer, ...(isObject(answer) ? Object.values(answer) : [])].find(Array.isArray) ?? [];
}

/** The args that change for the page after this answer, with the chance that there is one. `names` are the tool's args. */
export function nextPageOf(
  { args, answer = null, link = '' }: WitnessedCall,
  names: readonly string[],
): [JsonObject, number] | undefined {
  const argLike = (pattern: RegExp): string | undefined =>
    [...Object.keys(args), ...names].find((name) => pattern.test(plainName(name)));
  const outer = isObject(answer) ? withoutLists(answer) : null;
  const pointers = leavesOf(outer).filter(
    ({ path, value }) =>
      isSingleValue(value) && value !== '' && path.some((step) => SAYS_NEXT.test(plainName(String(step)))),
  );
  const url =
    /<([^>]*)>[^<]*rel="?next\b/.exec(link)?.[1] ??
    pointers.find(({ value }) => /\?.*=/.test(String(value)))?.value;
  if (url) return [linkedArgs(String(url), args), SURE];

  const [page, offset, size] = [TAKES_PAGE, TAKES_OFFSET, TAKES_SIZE].map(argLike);
  const [pointer] = pointers;
  if (pointer) {
    const own = String(pointer.path.at(-1)).replace(/^next_?(.)/, (_next, first: string) =>
      first.toLowerCase(),
    );
    const arg = names.includes(own)
      ? own
      : (argLike(TAKES_CURSOR) ?? (own === 'next' ? (page ?? offset) : own));
    if (arg) return [{ [arg]: pointer.value }, SURE];
  }
  const { length } = listIn(answer);
  const more = leavesOf(outer).find(({ path }) =>
    /^has_(more|next)/.test(plainName(String(path.at(-1)))),
  )?.value;
  const limit = Number(args[size ?? '']);
  if (length === 0 || more === false || (more !== true && length < limit)) return undefined;
  const chance = more === true || length === limit ? SURE : UNSURE;
  if (page) return [{ [page]: Number(args[page] ?? 1) + 1 }, chance];
  return offset ? [{ [offset]: Number(args[offset] ?? 0) + length }, chance] : undefined;
}

/** What an item of a list calls "next" is its own business. */
function withoutLists(object: JsonObject): JsonObject {
  const fields = Object.entries(object).filter(([, value]) => !Array.isArray(value));
  return Object.fromEntries(
    fields.map(([name, value]) => [name, isObject(value) ? withoutLists(value) : value]),
  );
}
