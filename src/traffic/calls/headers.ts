import { type JsonObject, setField, valueAt } from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import { addField, splitPair } from './pairs.js';
import type { Header } from './wire.js';

const oneOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`, 'i');

/** The header of an idempotency key, under its standard name and its vendors'. */
const IDEMPOTENCY = oneOf(
  '.*idempoten(?:cy|ce|t)(?:[-_]?(?:key|token|id))?',
  '(?:paypal|repeatability)-request-id',
);

/** Request headers that are known to frame the message, or to vary with the client or the attempt. */
const NOISE = oneOf(
  'host|connection|keep-alive|content-length|content-encoding|transfer-encoding|te|trailer|expect|upgrade',
  'http2-settings|proxy-.*|via|forwarded|x-forwarded-(?:for|host|proto|port|scheme|server|ssl|prefix)|x-real-ip|x-toolreel-.*|:.*',
  'accept-encoding|accept-charset|pragma|content-md5|(?:content-)?digest',
  '.*user-agent.*|x-stainless-.*|x-goog-api-client|.*-telemetry|x-client-info',
  'x-(?:.*-)?sdk(?:-(?:version|name|lang|language|client|platform|runtime|variant|date))?',
  'npm-(?:session|command|in-ci|auth-type|scope)|pacote-.*|x-fetch-attempts|x-fern-.*|x-typesafe-runtime',
  'date|x-(?:amz|ms|goog)-date|(?:x-)?(?:\\w+-)?(?:request-|access-|api-)?nonce|repeatability-first-sent',
  '(?:x-)?timestamp|(?:x-)?(?:\\w+-)?(?:request|access|b?api|auth|signature)-timestamp',
  'amz-sdk-.*|x-amz-content-sha256|x-amz-security-token|.*retry-(?:count|attempt|num)',
  'traceparent|tracestate|baggage|b3|x-b3-.*|sentry-trace|x-datadog-.*|newrelic|x-cloud-trace-context',
  'grpc-trace-bin|ot-tracer-.*|x-ot-span-context|request-context',
  '(?:x[-_])?(?:(?:amzn?|ms|goog|github|vcap|uber|opc)-)?(?:client-|correlation-)?(?:request|req|correlation|trace|span|invocation)[-_]?id',
  'sec-.*|dnt|referer|upgrade-insecure-requests',
);

/** Headers that are noise only with the values that clients send by themselves. `Priority: urgent` is the agent's. */
const NOISE_BY_VALUE = new Map([
  ['priority', /^(?:\s*(?:u=[0-7]|i(?:=\?[01])?)\s*(?:,|$))+$/],
  ['cache-control', /^(?:\s*(?:no-cache|no-store|must-revalidate|max-age=0)\s*(?:,|$))+$/i],
]);

/** Response headers that change with every answer. They are kept, but away from what a reviewer reads. */
const CHANGING = oneOf(
  'date|age|expires|server-timing|cf-ray|via|x-cache.*|x-served-by|x-timer|x-runtime|x-amz-(?:id-2|cf-.*)',
  '.*rate-?limit.*|.*-(?:response|processing|service)-(?:time|ms)|traceparent|report-to',
  '(?:.*[-_])?(?:request|req|correlation|trace|span|invocation)[-_]?id',
);

/** Cookies of load balancers, bot filters and analytics. They say nothing about who is asking. */
const INFRASTRUCTURE_COOKIE = oneOf(
  '__cf.*|_cfuvid|cf_clearance|AWS[AE]LB.*|ARRAffinity.*|BIGipServer.*|GCLB|incap_ses_.*|visid_incap_.*',
  'ak_bmsc|bm_s[vz]|_abck|_ga.*|_gid|_fbp',
);

const isNoise = remembering((name: string): boolean => NOISE.test(name));
export const isIdempotencyHeader = remembering((name: string): boolean => IDEMPOTENCY.test(name));
export const changesWithEveryAnswer = remembering((name: string): boolean => CHANGING.test(name));

/** Whether a take must keep this request header. */
export function mayCarryMeaning([name, value]: Header): boolean {
  return !isNoise(name) && !NOISE_BY_VALUE.get(name.toLowerCase())?.test(value);
}

/** Whether an `Accept` asks for nothing in particular: its first choice is anything at all, or plain JSON. */
const acceptsDefault = remembering((value: string): boolean => {
  const ranges = value
    .toLowerCase()
    .replace(/\s|;\s*charset=utf-8/g, '')
    .split(',');
  const preferred = ranges
    .filter((range) => !/;q=0?(?:\.\d*)?$/.test(range))
    .map((range) => range.replace(/;q=1.*/, ''));
  if (ranges.some((range) => /;q=0(?:\.0*)?$/.test(range)) || preferred.length === 0) return false;
  // Clients such as axios list JSON, then text, then anything.
  if (preferred[0] === 'application/json' && value.includes('*/*')) return true;
  return preferred.every((range) => range === '' || range === '*/*' || range === 'application/json');
});

function contentType(value: string): string {
  if (!value.includes(';')) return value.toLowerCase();
  const parts = value
    .toLowerCase()
    .split(';')
    .map((part) => part.trim());
  return parts.filter((part) => part && !/^(boundary=|charset="?utf-?8)/.test(part)).join(';');
}

function cookies(value: string): JsonObject | undefined {
  const pairs = value.split(';').map((pair) => splitPair(pair.trim()));
  const kept = pairs.filter(([name]) => name && !INFRASTRUCTURE_COOKIE.test(name));
  const fields: JsonObject = {};
  for (const [name, content] of kept) addField(fields, name, content);
  return kept.length > 0 ? fields : undefined;
}

function meaningOf(name: string, value: string, hasBody: boolean): string | JsonObject | undefined {
  switch (name) {
    case 'accept':
      return acceptsDefault(value) ? undefined : value.replaceAll(' ', '');
    case 'accept-language':
      return value === '*' ? undefined : value;
    case 'content-type':
      return hasBody ? contentType(value) : undefined;
    case 'cookie':
      return cookies(value);
    default:
      return value;
  }
}

/** Names in lower case; repeats are joined as HTTP defines. */
export function joinHeaders(headers: readonly Header[]): Record<string, string> {
  const joined: Record<string, string> = {};
  for (const [anyCase, value] of headers) {
    const name = anyCase.toLowerCase();
    const earlier = valueAt(joined, name);
    setField(
      joined,
      name,
      earlier === undefined ? value : `${earlier}${name === 'cookie' ? '; ' : ', '}${value}`,
    );
  }
  return joined;
}

/** The headers that belong in a match key. */
export function keyedHeaders(headers: readonly Header[], hasBody: boolean): JsonObject {
  const keyed: JsonObject = {};
  const joined = joinHeaders(
    headers.filter((header) => mayCarryMeaning(header) && !isIdempotencyHeader(header[0])),
  );
  for (const name in joined) {
    const meaning = meaningOf(name, joined[name] as string, hasBody);
    if (meaning !== undefined) setField(keyed, name, meaning);
  }
  return keyed;
}
