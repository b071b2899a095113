import { inspect, types as nodeTypes } from 'node:util';
import type { ToolOutcome } from '../own-tools/ask-toolreel.js';
import { decodeValue, encodeValue, type TypedPlaces } from './values.js';

export type ErrorClass = abstract new (...given: never[]) => Error;

const BUILT_IN: ErrorClass[] = [
  Error,
  TypeError,
  RangeError,
  SyntaxError,
  ReferenceError,
  URIError,
  EvalError,
];
const MAX_CAUSES = 4;

const isError = (value: unknown): value is Error => value instanceof Error || nodeTypes.isNativeError(value);

function isRecordable(value: unknown): boolean {
  try {
    encodeValue(value, '');
    return true;
  } catch {
    return false;
  }
}

/** The stack stays out, as it differs from machine to machine, and so do fields such as a socket. */
function described(thrown: unknown, causes = MAX_CAUSES): Record<string, unknown> {
  if (!isError(thrown))
    return {
      message: typeof thrown === 'string' ? thrown : inspect(thrown),
      value: isRecordable(thrown) ? thrown : inspect(thrown),
    };
  const fields = Object.entries(thrown).filter(
    ([name, value]) => !['name', 'message', 'stack', 'cause'].includes(name) && isRecordable(value),
  );
  return {
    type: thrown.constructor.name,
    message: thrown.message,
    ...(thrown.name !== thrown.constructor.name && { name: thrown.name }),
    ...(fields.length > 0 && { fields: Object.fromEntries(fields) }),
    ...(thrown.cause !== undefined && causes > 0 && { cause: described(thrown.cause, causes - 1) }),
  };
}

export function outcomeOfThrown(thrown: unknown): ToolOutcome {
  const types: TypedPlaces = [];
  const error = encodeValue(described(thrown), 'the error', types) as Record<string, unknown>;
  return { error, types: types.length > 0 ? types : undefined };
}

function rebuilt(error: Record<string, unknown>, classes: readonly ErrorClass[]): unknown {
  const { type = 'Error', name = type, message, fields, cause } = error;
  if (error.type === undefined && 'value' in error) return error.value;
  const made = new Error(
    String(message),
    cause ? { cause: rebuilt(cause as typeof error, classes) } : undefined,
  );
  // No constructor runs: nobody knows what it takes, or does.
  const own = classes.find((one) => one.name === type);
  if (own) Object.setPrototypeOf(made, own.prototype);
  const define = (key: string, value: unknown, enumerable: boolean): void =>
    void Object.defineProperty(made, key, { value, enumerable, writable: true, configurable: true });
  if (made.name !== name) define('name', name, false);
  for (const [key, value] of Object.entries(fields ?? {})) define(key, value, true);
  return made;
}

/** What to throw for a recorded error. It is of its own class if that is built in, or among `classes`. */
export function thrownFor({ error, types }: ToolOutcome, classes: readonly ErrorClass[] = []): unknown {
  return rebuilt(decodeValue(error, types as TypedPlaces) as Record<string, unknown>, [
    ...classes,
    ...BUILT_IN,
  ]);
}
