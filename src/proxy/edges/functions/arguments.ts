import { isPlainObject } from './values.js';

/** Fields that show what a framework passes after the args: the AI SDK's options, LangChain's config, MCP's context. */
const CONTEXT_FIELDS = [
  'toolCallId',
  'toolCall',
  'abortSignal',
  'configurable',
  'callbacks',
  'runName',
  'mcpReq',
  'sendNotification',
];

function isFrameworkContext(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  // The last is the run context of OpenAI's Agents SDK.
  return CONTEXT_FIELDS.some((field) => field in value) || ('context' in value && 'usage' in value);
}

/** A field that is undefined is the same call as one that is absent. */
function withoutUndefined(value: unknown, seen = new Set<unknown>()): unknown {
  if (!isPlainObject(value) || seen.has(value)) return value;
  const given = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(
    given.map(([key, item]) => [key, withoutUndefined(item, new Set(seen).add(value))]),
  );
}

/** The call's args: the fields of the first argument if it is an object, and any other argument as `arg1`, `arg2`, …. */
export function namedArgs(given: readonly unknown[]): unknown {
  const end = given.findIndex((value, at) => at > 0 && isFrameworkContext(value));
  const own = end === -1 ? given : given.slice(0, end);
  const numbered = Object.fromEntries(own.map((value, at) => [`arg${at + 1}`, value]));
  const { arg1: first, ...others } = numbered;
  const isSpread = isPlainObject(first) && !Object.keys(first).some((key) => /^arg\d+$/.test(key));
  return withoutUndefined(isSpread ? { ...first, ...others } : numbered);
}
