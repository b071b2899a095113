import * as z from 'zod';
import { ToolreelError } from '../errors.js';
import type { Json, JsonObject } from '../json/value.js';
import { isObject, parseWrappedJson, valueAt } from '../json/value.js';
import { displayPath } from './display-path.js';
import { parseJsonText, validate } from './document.js';

/** Turns a file of one version into the next. It runs before the schema, so it must not trust what it is given. */
export type Upgrade = (stored: JsonObject) => JsonObject;

/** One kind of file that Toolreel stores, in every version that a release has written. */
export interface StoredFormat<T> {
  /** The first turns version 1 into version 2, and so on. */
  upgrades: readonly Upgrade[];
  /** Describes the newest version alone. */
  schema: z.ZodType<T>;
}

/** The `format` field of a stored file. */
export const formatField = z.int().min(1).default(1);

/** The version that this Toolreel writes. */
export function versionAfter(upgrades: readonly unknown[]): number {
  return upgrades.length + 1;
}

/** The steps that bring a file of the found version up to date. A file from a newer Toolreel is refused. */
export function upgradesFrom<Step>(place: string, found: number, upgrades: readonly Step[]): Step[] {
  const known = versionAfter(upgrades);
  if (found <= known) return upgrades.slice(found - 1);
  throw new ToolreelError(
    'newer_format',
    `${displayPath(place)}: written by a newer Toolreel (it has format ${found}, and this one reads up to ${known})`,
    'Upgrade Toolreel to read it.',
  );
}

/** Upgrades a stored value, and then checks it. `place` is its file, with the line if the file holds several. */
export function openStored<T>(place: string, stored: Json, { upgrades, schema }: StoredFormat<T>): T {
  const found = Number(valueAt(stored, 'format') ?? 1);
  // The schema has the words for a value that is no object, or whose version is no version.
  if (!isObject(stored) || !Number.isInteger(found) || found < 1) return validate(place, stored, schema);
  const upgraded = upgradesFrom(place, found, upgrades).reduce(
    (older, upgrade, step) => ({ ...upgrade(older), format: found + step + 1 }),
    stored,
  );
  return validate(place, upgraded, schema);
}

export function parseStored<T>(place: string, text: string, format: StoredFormat<T>): T {
  return openStored(place, parseJsonText(place, text, parseWrappedJson), format);
}
