import { firstNames, namesIn, someField } from '../../base/json/large.js';
import { isObject, type Json, type JsonObject, tryParseJson, valueAt } from '../../base/json/value.js';

// Many APIs answer 200 and put the failure in the body. Only the top of an answer is read:
// a failed job inside a list is data, and the call that listed it went well.

const SUCCESS_FLAGS = ['ok', 'success', 'succeeded', 'successful'];
const EXIT_CODES = ['exitcode', 'exitstatus', 'returncode'];
const ERRORS = ['error', 'errors', 'errcode', 'errorcode', 'errormessage', 'usererrors'];
const STATUSES = ['status', 'stat', 'result'];
/** Fields that say nothing of a resource, so an answer with no others is about the call itself. */
const ENVELOPE = new Set([
  ...ERRORS,
  ...STATUSES,
  ...['message', 'msg', 'errmsg', 'errordescription', 'detail', 'details', 'reason', 'code', 'statuscode'],
  ...['type', 'requestid', 'timestamp', 'meta', 'extensions', 'data'],
]);
const SHELL_FIELDS = ['stdout', 'stderr', 'rc', 'exit'];
/** An answer may have a million fields, and only these say how the call went. */
const TELLING = new Set([
  ...ENVELOPE,
  ...SUCCESS_FLAGS,
  ...EXIT_CODES,
  ...SHELL_FIELDS,
  'iserror',
  'jsonrpc',
  'response',
]);
const FAILED_STATUS = /^(error|errored|fail|failed|failure)$/i;
/** How coding agents' shells head their output. */
const EXIT_LINE = /^(?:exit code:?|process exited with code) (-?\d+)$/im;
const EXIT_LINE_REACH = 200;

/** XML-RPC's and SOAP's. */
const XML_FAULT = /^\s*<[^{]{0,1000}?(?:methodResponse>\s*<fault>|Body>\s*<(?:[\w-]+:)?Fault\b)/;

type Effect = 'read' | 'write';

function isEmpty(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? !someField(value, (field) => !isEmpty(field)) : !value || value === '0';
}

/** `exit_code`, `exitCode` and `ExitCode` are one name. */
const evenName = (name: string): string => name.replace(/[_-]/g, '').toLowerCase();

function tellingFieldsOf(answer: JsonObject): Map<string, Json> {
  const fields = new Map<string, Json>();
  for (const name of namesIn(answer)) {
    const even = evenName(name);
    if (TELLING.has(even)) fields.set(even, answer[name] as Json);
  }
  return fields;
}

/** GraphQL gives null for each root field that failed. */
function hasData(data: Json | undefined): boolean {
  return isObject(data) ? someField(data, (value) => value !== null) : (data ?? null) !== null;
}

function isFailedObject(answer: JsonObject, effect: Effect): boolean {
  const fields = tellingFieldsOf(answer);
  const some = (names: string[], test: (value: Json | undefined) => boolean): boolean =>
    names.some((name) => test(fields.get(name)));
  if (some(SUCCESS_FLAGS, (flag) => flag === false || flag === 'false' || flag === 0)) return true;
  if (fields.get('iserror') === true) return true;
  const exitCodes =
    fields.has('stdout') || fields.has('stderr')
      ? [...EXIT_CODES, 'code', 'status', 'rc', 'exit']
      : EXIT_CODES;
  if (some(exitCodes, (code) => /^-?[1-9]\d*$/.test(String(code)))) return true;
  if (valueAt(answer, 'metadata', 'exit_code')) return true;
  if (fields.has('jsonrpc')) return !isEmpty(answer.error) || reportsFailure(answer.result ?? null, effect);

  const data = fields.get('data');
  const hasError = some(ERRORS, (error) => !isEmpty(error));
  const hasFailedStatus = some(
    STATUSES,
    (status) => typeof status === 'string' && FAILED_STATUS.test(status),
  );
  const isEnvelope = !someField(answer, (value, name) => !ENVELOPE.has(evenName(name)) && !isEmpty(value));
  const hasFailedCode = some(
    ['status', 'statuscode', 'code'],
    (code) => code === false || /^[45]\d\d$/.test(String(code)),
  );
  if (isEnvelope && hasFailedCode && firstNames(answer, 2).length > 1 && !hasData(data)) return true;
  if (effect === 'read') return isEnvelope && (hasFailedStatus || (hasError && !hasData(data)));
  // A GraphQL mutation reports its own failure in its payload, as in `userErrors`.
  const isRefusal = (payload: Json | undefined): boolean =>
    isObject(payload) && isFailedObject(payload, effect);
  const isRefused = (isObject(data) && someField(data, isRefusal)) || some(['result', 'response'], isRefusal);
  // With two mutations in one request, an error beside a null means that one of them failed.
  const isWhole = (): boolean =>
    hasData(data) && !(isObject(data) && someField(data, (value) => value === null));
  return hasFailedStatus || isRefused || (hasError && !isWhole());
}

function isFailedText(text: string, effect: Effect): boolean {
  const parsed = text.trimStart().startsWith('{') ? tryParseJson(text) : undefined;
  if (parsed !== undefined) return reportsFailure(parsed, effect);
  if (XML_FAULT.test(text)) return true;
  // What a read gives may be a log or a file that holds any words.
  if (effect === 'read') return false;
  const exitCode = EXIT_LINE.exec(text.slice(0, EXIT_LINE_REACH))?.[1] ?? '0';
  return exitCode !== '0' || /^\s*error:/i.test(text);
}

/** What a tool returned, where its answer wraps that in blocks of content. */
function wrappedIn({ structuredContent, content }: JsonObject): Json[] {
  const blocks = Array.isArray(content) ? content.map((block) => valueAt(block, 'text') ?? null) : [];
  return [structuredContent ?? null, ...(blocks.length === 1 ? blocks : [])];
}

/** Whether an answer's body says that the call failed. */
export function reportsFailure(answer: Json, effect: Effect): boolean {
  if (typeof answer === 'string') return isFailedText(answer, effect);
  if (!isObject(answer)) return false;
  return isFailedObject(answer, effect) || wrappedIn(answer).some((inner) => reportsFailure(inner, effect));
}
