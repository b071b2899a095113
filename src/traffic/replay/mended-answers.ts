import { splitTarget } from '../calls/wire.js';
import type { StoredCall, StoredHeaders, Take } from '../recordings/format.js';
import { bodyBytes } from '../recordings/stored-body.js';
import { holdsPlaceholder } from '../secrets/placeholder.js';
import { TakeClock } from './world/clock.js';

const DAY_MS = 86_400_000;

function withHeader(call: StoredCall, lowerCaseName: string, change: (value: string) => string): StoredCall {
  const { response } = call;
  const name = Object.keys(response?.headers ?? {}).find(
    (anyCase) => anyCase.toLowerCase() === lowerCaseName,
  );
  if (!response || !name) return call;
  const old = response.headers?.[name] as StoredHeaders[string];
  const value = typeof old === 'string' ? change(old) : old.map(change);
  return { ...call, response: { ...response, headers: { ...response.headers, [name]: value } } };
}

/** A cookie that was alive when it was set gets a day from now. One that the API set in order to delete it stays dead. */
function stillAlive(cookie: string, setAt: number): string {
  return cookie.replace(/(?<=;\s*expires=)[^;]+/i, (date) => {
    const [expires, tomorrow] = [Date.parse(date), Date.now() + DAY_MS];
    return expires > setAt && expires < tomorrow ? new Date(tomorrow).toUTCString() : date;
  });
}

const objectOf = ({ upstream, request }: StoredCall): string => `${upstream} ${splitTarget(request.url)[0]}`;

/** For each HEAD, by position: the GET of the same URL that no write to that path separates from it. */
function getsOfHeads(calls: readonly StoredCall[]): Map<number, StoredCall> {
  const writes = new Map<string, number>();
  const gets = new Map<string, StoredCall>();
  const heads = new Map<number, string>();
  calls.forEach((call, position) => {
    const { method, url } = call.request;
    const version = `${writes.get(objectOf(call)) ?? 0} ${call.upstream} ${url}`;
    if (method === 'HEAD') heads.set(position, version);
    else if (method !== 'GET') writes.set(objectOf(call), position + 1);
    else if (call.response?.status === 200) gets.set(version, call);
  });
  return new Map(
    [...heads].flatMap(([position, version]) =>
      gets.has(version) ? [[position, gets.get(version) as StoredCall]] : [],
    ),
  );
}

/** The take with what redaction or time would break in a client put right: a HEAD's length, and a cookie's expiry. */
export function withMendedAnswers(take: Take): Take {
  const gets = take.calls.some(({ request }) => request.method === 'HEAD')
    ? getsOfHeads(take.calls)
    : undefined;
  const calls = take.calls.map((call, position) => {
    const mended = withHeader(call, 'set-cookie', (cookie) =>
      stillAlive(cookie, new TakeClock(take).answeredAt(position)),
    );
    const whole = gets?.get(position)?.response;
    const body = whole && bodyBytes(whole);
    return body && holdsPlaceholder({ headers: [], body })
      ? withHeader(mended, 'content-length', () => String(body.length))
      : mended;
  });
  return { ...take, calls };
}
