import * as z from 'zod';
import { messageOf } from '../../base/errors.js';
import { isObject, type Json } from '../../base/json/value.js';
import { didYouMean } from '../../base/text/suggestion.js';

/** An object in which a misspelt key is an error that suggests the right one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys
            .map(
              (key) =>
                `unknown key "${key}".${didYouMean(key, known) || ` Known keys: ${known.join(', ')}.`}`,
            )
            .join(' ')
        : undefined,
  }) as z.ZodObject<Shape, z.core.$strict>;
}

/** One of a few words, in any case. */
export function word<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number]> {
  const spelled = (value: unknown): unknown =>
    words.find((known) => typeof value === 'string' && known.toLowerCase() === value.trim().toLowerCase()) ??
    value;
  return z.preprocess(spelled, z.enum(words));
}

/** The other forms that each step of `alsoWritten` expands. Only the JSON Schemas need them built. */
export const otherForms = new WeakMap<object, () => z.ZodType[]>();

/** A value that may also be written in other forms, which `expand` turns into the schema's own. */
export function alsoWritten<T>(
  schema: z.ZodType<T>,
  forms: () => z.ZodType[],
  expand: (value: unknown) => unknown,
): z.ZodType<T> {
  const lenient = z.preprocess(expand, schema);
  otherForms.set(lenient.in, forms);
  return lenient;
}

/** A boolean, also as YAML 1.1 spells it. */
export const flag: z.ZodType<boolean> = alsoWritten(
  z.boolean(),
  () => [z.string().regex(/^([Yy]es|[Nn]o|[Oo]n|[Oo]ff|true|false)$/)],
  (value) => {
    if (typeof value !== 'string') return value;
    if (/^(true|yes|on)$/i.test(value)) return true;
    return /^(false|no|off)$/i.test(value) ? false : value;
  },
);

/** A list; a single item needs no brackets, and a key left empty is an empty list. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return alsoWritten(
    z.array(item),
    () => [item, z.null()],
    (value) => (Array.isArray(value) ? value : value === null ? [] : [value]),
  );
}

/** An object or map whose key may be left empty, as when every line under it is commented out. */
export function orEmpty<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return alsoWritten(
    schema,
    () => [z.null()],
    (value) => value ?? {},
  ).prefault({});
}

/** Any value that a YAML or JSON file can hold. */
export const anyJson: z.ZodType<Json> = z
  .unknown()
  .refine((value) => value !== undefined, 'a value is required') as z.ZodType<Json>;

export const jsonObject: z.ZodType<Record<string, Json>> = z
  .unknown()
  .refine(isObject, 'expected an object')
  .meta({ type: 'object' }) as z.ZodType<Record<string, Json>>;

export const regularExpression: z.ZodType<string> = z.string().superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});
