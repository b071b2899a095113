import { isObject, type Json, type JsonObject } from '../../../base/json/value.js';
import type { ParsedBody } from '../body.js';
import type { Call, KeyParts, LoosenedValue } from '../call.js';
import type { Effect } from '../effect.js';
import { CONVENTIONS } from './known.js';

/** What a convention is recognised by. A take holds all of it, so a recorded call is read as the live one was. */
export interface ConventionInput {
  method: string;
  path: string;
  format: ParsedBody['format'];
  /** The query's and the body's together. */
  fields: JsonObject;
  protocol: string;
  kind: Call['kind'];
}

/** A habit of one API, or of its clients. */
export interface Convention {
  name: string;
  /** It applies only where this matches the path. It has no flags. */
  path?: RegExp;
  applies(call: ConventionInput): boolean;
  effect?: Effect;
  /** The API answers this read with 201, although it keeps nothing. */
  readsWith201?: true;
  /** The query and body fields that change from one request to the next, and mean nothing. */
  noise?: RegExp;
  /** The same for headers that may mean something to another API. */
  noiseHeaders?: RegExp;
  /** Takes out of a body the noise that is no field of its own. */
  evenBody?(body: Json): Json;
  /** Of that noise, the values that an answer may repeat. The session gets its own back, as with `ignore`. */
  ownValuesIn?(body: Json): Record<string, string | undefined>;
}

/** Most paths fit no convention, and one search shows that. */
const ANY_PATH = new RegExp(CONVENTIONS.flatMap(({ path }) => path?.source ?? []).join('|'));
const ON_EVERY_PATH = CONVENTIONS.filter(({ path }) => !path);

export function conventionsOf(call: ConventionInput): Convention[] {
  const possible = ANY_PATH.test(call.path) ? CONVENTIONS : ON_EVERY_PATH;
  return possible.filter(({ path, applies }) => (path?.test(call.path) ?? true) && applies(call));
}

function withoutFields(value: Json, names: RegExp | undefined): Json {
  if (!names || !isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([name]) => !names.test(name)));
}

/** `loosened` collects the values that an answer may repeat. */
export function removeNoise(
  keyed: KeyParts,
  conventions: readonly Convention[],
  loosened?: LoosenedValue[],
): void {
  for (const { noise, noiseHeaders, evenBody, ownValuesIn } of conventions) {
    if (loosened && ownValuesIn) {
      for (const [name, value] of Object.entries(ownValuesIn(keyed.body)))
        if (value !== undefined) loosened.push({ name, field: name, value });
    }
    keyed.headers = withoutFields(keyed.headers, noiseHeaders) as JsonObject;
    keyed.query = withoutFields(keyed.query, noise) as JsonObject;
    keyed.body = withoutFields(keyed.body, noise);
    if (evenBody) keyed.body = evenBody(keyed.body);
  }
}
