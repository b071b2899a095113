import { EXIT_FINDING, ToolreelError } from '../../../base/errors.js';
import { displayPath } from '../../../base/files/display-path.js';
import {
  asText,
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
  tryParseJson,
} from '../../../base/json/value.js';
import type { ToolConfig } from '../../../project/config/proxy.js';
import type { Upstream } from '../../calls/call.js';
import { Route } from '../../calls/routes.js';
import { type Header, NO_BYTES } from '../../calls/wire.js';
import type { Pin } from '../format.js';
import {
  type Entry,
  type EntryRequest,
  type EntryResponse,
  formText,
  readEntry,
  statusOf,
  Unusable,
} from './entry.js';

/** A fixture names no host. This one can never be reached. */
const NOWHERE = { origin: 'http://fixture.invalid', basePath: '' };
const JSON_TYPE: Header[] = [['content-type', 'application/json']];

export interface FixtureContext {
  upstreams: readonly Upstream[];
  pins: readonly Pin[];
  tools: Readonly<Record<string, ToolConfig>>;
}

function parseKey(key: string): [tool: string, args: JsonObject] {
  const colon = key.indexOf(':[');
  const pairs = colon > 0 ? tryParseJson(key.slice(colon + 1)) : undefined;
  const isPair = (pair: Json): boolean => Array.isArray(pair) && pair.length === 2;
  if (!Array.isArray(pairs) || !pairs.every(isPair))
    throw new Unusable('its key is not tool:[[name,value],...]');
  return [key.slice(0, colon), Object.fromEntries(pairs as [string, Json][])];
}

/** The request that stands for a tool call: by the tool's route, or else `POST /<tool>`. */
function requestFor(
  tool: string,
  args: JsonObject,
  { upstreams, pins, tools }: FixtureContext,
): EntryRequest {
  const served = upstreams.filter(
    ({ kind, name }) => kind === 'http' && name === (tools[tool]?.upstream ?? name),
  );
  const upstream =
    served.find(({ manifest }) => manifest?.tools.some(({ name }) => name === tool)) ?? served[0];
  const definition = (upstream?.manifest ?? pins[0]?.manifest)?.tools.find(({ name }) => name === tool);
  const named = /^[A-Z]+ \//.test(tool) ? tool : `POST /${encodeURIComponent(tool)}`;
  const binding = tools[tool]?.http ?? definition?.http ?? named;
  const route = new Route(binding, '');
  const { method } = route;
  const url = new URL((upstream ?? NOWHERE).origin + route.fill(args));
  const rest = Object.entries(args).filter(([name]) => !binding.includes(`{${name}}`));
  if (!['GET', 'HEAD', 'DELETE'].includes(method)) {
    return { method, url, headers: JSON_TYPE, body: Buffer.from(stringifyJson(Object.fromEntries(rest))) };
  }
  url.search = formText(
    rest.flatMap(([name, value]) => [value].flat().map((item): Header => [name, asText(item)])),
  );
  return { method, url, headers: [], body: NO_BYTES };
}

function responseFor(answer: Json): EntryResponse {
  if (!isObject(answer) || (answer.status ?? answer.body) === undefined)
    throw new Unusable('it is not {status, body}');
  const status = statusOf(answer.status ?? 200);
  if (answer.body === undefined || status === 204) return { status, headers: [], body: NO_BYTES };
  const isText = typeof answer.body === 'string' && tryParseJson(answer.body) === undefined;
  const headers: Header[] = isText ? [['content-type', 'text/plain; charset=utf-8']] : JSON_TYPE;
  return { status, headers, body: Buffer.from(asText(answer.body)) };
}

export function fixtureEntries(responses: JsonObject, context: FixtureContext): Entry[] {
  return Object.entries(responses).map(([key, answer], index) => ({
    ...readEntry(
      `response ${index + 1}`,
      () => requestFor(...parseKey(key), context),
      () => responseFor(answer),
    ),
    tool: key.slice(0, key.indexOf(':[')),
    inDoubt: false,
  }));
}

/** Refuses a fixture of another manifest. Gives a note when its hash cannot be checked. */
export function checkFixtureHash(
  file: string,
  hash: Json | undefined,
  pins: readonly Pin[],
  hashesOf: (pin: Pin) => string[],
): string[] {
  if (typeof hash !== 'string' || hash === '') return [];
  const [pin] = pins;
  if (!pin) return [`${displayPath(file)}: its manifestHash is not checked, since no manifest is given`];
  const digits = hash.replace(/^sha256[:-]/, '').toLowerCase();
  if (digits.length >= 8 && pins.flatMap(hashesOf).some((known) => known.startsWith(digits))) return [];
  if (!/^[\da-f]{64}$/.test(digits)) {
    return [
      `${displayPath(file)}: its manifestHash is no SHA-256 and cannot be checked; it is now pinned to ${pin.file}`,
    ];
  }
  throw new ToolreelError(
    'invalid_file',
    `${displayPath(file)}: its manifestHash is not the hash of ${pin.file}, so it was made with other tools`,
    'Give the manifest that it was made with. If this is the one, delete manifestHash from the file.',
    { exitCode: EXIT_FINDING },
  );
}
