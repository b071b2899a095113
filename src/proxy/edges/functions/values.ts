/*
 * A value travels as plain JSON, which rules and graders read, with a list of the places that JSON alone would change:
 *
 *   { at: new Date(0), id: 7n }    ->    { "at": "1970-01-01T00:00:00.000Z", "id": "7" }
 *                                        [[["at"], "Date"], [["id"], "bigint"]]
 *
 * The list names inner places before outer ones, which is the order in which they are turned back.
 */

type Path = (string | number)[];
export type TypedPlaces = [Path, string][];

interface Kind {
  is(value: unknown): boolean;
  toJson(value: never): unknown;
  fromJson(json: never): unknown;
}

const classOf = (value: unknown): unknown => Object.getPrototypeOf(value ?? 0)?.constructor?.name;

// Classes are told by name, as a test runner may give the agent other globals than its libraries have.
const ofClass = (name: string, toJson: Kind['toJson'], fromJson: Kind['fromJson']): [string, Kind] => [
  name,
  { is: (value) => classOf(value) === name, toJson, fromJson },
];
const toBase64 = (bytes: Uint8Array): object => ({ base64: Buffer.from(bytes).toString('base64') });
const fromBase64 = ({ base64 }: { base64: string }): Buffer => Buffer.from(base64, 'base64');

const KINDS = new Map<string, Kind>([
  [
    'undefined',
    { is: (value) => value === undefined, toJson: () => null, fromJson: (json) => json ?? undefined },
  ],
  ['bigint', { is: (value) => typeof value === 'bigint', toJson: String, fromJson: BigInt }],
  [
    'number',
    {
      is: (value) => typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0)),
      toJson: (value: number) => (value === 0 ? '-0' : String(value)),
      fromJson: Number,
    },
  ],
  ofClass(
    'Date',
    (date: Date) => date.toJSON(),
    (text: string | null) => new Date(text ?? Number.NaN),
  ),
  ofClass('URL', String, (text: string) => new URL(text)),
  ofClass('Buffer', toBase64, fromBase64),
  ofClass('Uint8Array', toBase64, (json) => new Uint8Array(fromBase64(json))),
  ofClass(
    'Map',
    (map: Map<unknown, unknown>) => [...map],
    (pairs: [unknown, unknown][]) => new Map(pairs),
  ),
  ofClass(
    'Set',
    (set: Set<unknown>) => [...set],
    (items: unknown[]) => new Set(items),
  ),
]);

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return (
    prototype === null || (Object.getPrototypeOf(prototype) === null && !(Symbol.asyncIterator in value))
  );
}

/** Throws a TypeError that names the place of a value which could not be given back as it is. `what` names the whole. */
export function encodeValue(whole: unknown, what: string, types: TypedPlaces = []): unknown {
  const ancestors = new Set<unknown>();
  function encode(value: unknown, path: Path): unknown {
    const refuse = (why: string): never => {
      throw new TypeError(`${[what, ...path].join('.')} ${why}, which cannot be recorded`);
    };
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    for (const [name, kind] of KINDS) {
      if (!kind.is(value)) continue;
      const json = encode(kind.toJson(value as never), path);
      types.push([path, name]);
      return json;
    }
    if (typeof value === 'number') return value;
    if (!Array.isArray(value) && !isPlainObject(value))
      return refuse(
        `is of the type ${classOf(value) || (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag]}`,
      );
    if (ancestors.has(value)) refuse('holds itself');
    ancestors.add(value);
    const json = Array.isArray(value)
      ? Array.from(value, (item, at) => encode(item, [...path, at]))
      : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, encode(item, [...path, key])]));
    ancestors.delete(value);
    return json;
  }
  return encode(whole, []);
}

/** A place that is gone, as after an override's patch, is passed over, and so is a type of another language. */
export function decodeValue(json: unknown, types: TypedPlaces = []): unknown {
  type Holder = Record<string | number, unknown> | undefined;
  const root = { value: json };
  const has = (holder: Holder, key: string | number): boolean =>
    typeof holder === 'object' && holder !== null && Object.hasOwn(holder, key);
  for (const [path, name] of types) {
    const keys = ['value', ...path];
    const last = keys.pop() as string | number;
    const holder = keys.reduce(
      (outer: Holder, key) => (has(outer, key) ? (outer?.[key] as Holder) : undefined),
      root,
    );
    const kind = KINDS.get(name);
    if (holder && kind && has(holder, last)) holder[last] = kind.fromJson(holder[last] as never);
  }
  return root.value;
}
