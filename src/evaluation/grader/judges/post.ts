import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { type Dispatcher, request } from 'undici';
import packageFile from '../../../../package.json' with { type: 'json' };
import { codeOf, messageOf } from '../../../base/errors.js';
import { type JsonObject, stringifyJson } from '../../../base/json/value.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import type { JudgeReply } from '../../runs/judge-exchange.js';
import { isWorthRetrying } from './http-fault.js';

const DEFAULT_TIMEOUT_SECONDS = { jev: 10, llm: 120 };
const BACKOFF = { minTimeout: 375, maxTimeout: 5000, randomize: true };
/** A server that asks for a longer wait gets the usual backoff, as from the official SDKs. */
const MAX_SERVER_DELAY_MS = 60_000;
const REQUEST_ID_HEADERS = ['x-typesafe-request-id', 'x-request-id', 'request-id', 'cf-ray'];

export interface Connection {
  settings: JudgeSettings;
  key: string | undefined;
  dispatcher: Dispatcher;
  /** An error reply may quote the credential. */
  redact: (text: string) => string;
}

type Headers = Dispatcher.ResponseData['headers'];

function headersFor({ settings: { api }, key }: Connection, retries: number): Record<string, string> {
  return {
    accept: 'application/json',
    'content-type': 'application/json',
    'user-agent': `toolreel/${packageFile.version}`,
    ...(key && api === 'anthropic' && { 'x-api-key': key }),
    ...(key && api !== 'anthropic' && { authorization: `Bearer ${key}` }),
    ...(api === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...(api === 'typesafe' && retries > 0 && { 'x-typesafe-retry-count': String(retries) }),
  };
}

function serverDelayMs(headers: Headers): number {
  const after = String(headers['retry-after']);
  const readings = [Number(headers['retry-after-ms']), Number(after) * 1000, Date.parse(after) - Date.now()];
  const delay = readings.find((reading) => !Number.isNaN(reading)) ?? 0;
  return delay > 0 && delay <= MAX_SERVER_DELAY_MS ? delay : 0;
}

async function attempt(
  connection: Connection,
  body: string,
  retries: number,
): Promise<[JudgeReply, Headers]> {
  const { settings, dispatcher, redact } = connection;
  const seconds = settings.timeout ?? DEFAULT_TIMEOUT_SECONDS[settings.backend];
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const started = performance.now();
  const reply = (status: number | null, text: string, requestId: string | null = null): JudgeReply => ({
    status,
    requestId,
    body: redact(text),
    latencyMs: Math.round(performance.now() - started),
  });
  try {
    const response = await request(settings.endpoint, {
      method: 'POST',
      headers: headersFor(connection, retries),
      body,
      dispatcher,
      signal,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
    const id = REQUEST_ID_HEADERS.map((name) => response.headers[name]).find(Boolean);
    return [reply(response.statusCode, await response.body.text(), id ? String(id) : null), response.headers];
  } catch (error) {
    const cause = messageOf(error) || (codeOf(error) ?? 'no reason given');
    return [reply(null, signal.aborted ? `no answer in ${seconds} s (judge.timeout)` : cause), {}];
  }
}

class TryAgain extends Error {}

/** The reply to each attempt, in order. Redirects are not followed: they would carry the credential along. */
export async function post(connection: Connection, body: JsonObject): Promise<JudgeReply[]> {
  const { api, attempts } = connection.settings;
  const text = stringifyJson(body);
  const replies: JudgeReply[] = [];
  await pRetry(
    async (number) => {
      const [reply, headers] = await attempt(connection, text, number - 1);
      replies.push(reply);
      if (number === attempts || !isWorthRetrying(api, reply, headers['x-should-retry'])) return;
      await sleep(serverDelayMs(headers));
      throw new TryAgain();
    },
    { ...BACKOFF, retries: attempts - 1, shouldRetry: ({ error }) => error instanceof TryAgain },
  );
  return replies;
}
