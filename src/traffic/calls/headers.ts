import { type JsonObject, setField, valueAt } from '../../base/json/value.js';
import { remembering } from '../../base/remember.js';
import { addField, splitPair } from './pairs.js';
import type { Header } from './wire.js';

const oneOf = (...patterns: string[]): RegExp => new RegExp(`^(?:${patterns.join('|')})$`, 'i');

const IDENTIFIES_ATTEMPT = '(?:.*[-_])?(?:request|req|correlation|trace|span|invocation)[-_]?id';

/** Request headers that frame the message, or vary with the client or the attempt. */
const MEANINGLESS = oneOf(
  'host|connection|keep-alive|content-length|content-encoding|transfer-encoding|te|trailer|expect|upgrade',
  'http2-settings|proxy-.*|via|forwarded|x-forwarded-(?:for|host|proto|port|scheme|server|ssl|prefix)|x-real-ip|x-toolreel-.*|:.*',
  'accept-encoding|accept-charset|cache-control|pragma|content-md5|(?:content-)?digest',
  '.*user-agent.*|x-stainless-.*|x-goog-api-client|x-(?:.*-)?sdk(?:-.*)?|.*-telemetry|x-client-info',
  'npm-(?:session|command|in-ci|auth-type|scope)|pacote-.*|x-fetch-attempts|x-fern-.*|x-typesafe-runtime',
  'date|x-(?:amz|ms|goog)-date|(?:x-)?(?:\\w+-)?(?:request-|access-|api-)?(?:timestamp|nonce)',
  'amz-sdk-.*|x-amz-content-sha256|x-amz-security-token|.*retry-(?:count|attempt|num)',
  'traceparent|tracestate|baggage|b3|x-b3-.*|sentry-trace|x-datadog-.*|newrelic|x-cloud-trace-context',
  'grpc-trace-bin|ot-tracer-.*|x-ot-span-context|request-context|.*idempoten.*',
  IDENTIFIES_ATTEMPT,
  'sec-.*|dnt|priority|referer|upgrade-insecure-requests',
);

/** Response headers that change with every answer. They are kept, but away from what a reviewer reads. */
const CHANGING = oneOf(
  'date|age|expires|server-timing|cf-ray|via|x-cache.*|x-served-by|x-timer|x-runtime|x-amz-(?:id-2|cf-.*)',
  '.*rate-?limit.*|.*-(?:response|processing|service)-(?:time|ms)|traceparent|report-to',
  IDENTIFIES_ATTEMPT,
);

/** Cookies of load balancers, bot filters and analytics. They say nothing about who is asking. */
const INFRASTRUCTURE_COOKIE = oneOf(
  '__cf.*|_cfuvid|cf_clearance|AWS[AE]LB.*|ARRAffinity.*|BIGipServer.*|GCLB|incap_ses_.*|visid_incap_.*',
  'ak_bmsc|bm_s[vz]|_abck|_ga.*|_gid|_fbp',
);

export const mayCarryMeaning = remembering((name: string): boolean => !MEANINGLESS.test(name));
export const changesWithEveryAnswer = remembering((name: string): boolean => CHANGING.test(name));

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
      return /\*\/\*|^(application\/json\s*(;\s*charset=utf-8)?)?$/i.test(value)
        ? undefined
        : value.replaceAll(' ', '');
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
export function keyedHeaders(
  headers: readonly Header[],
  hasBody: boolean,
  ignored: ReadonlySet<string>,
): JsonObject {
  const keyed: JsonObject = {};
  const joined = joinHeaders(headers.filter(([name]) => mayCarryMeaning(name)));
  for (const name in joined) {
    const meaning = ignored.has(name) ? undefined : meaningOf(name, joined[name] as string, hasBody);
    if (meaning !== undefined) setField(keyed, name, meaning);
  }
  return keyed;
}
