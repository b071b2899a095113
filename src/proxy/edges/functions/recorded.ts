// `toolreel/tools`. It runs inside the agent's process, and loads nothing of the proxy.
import { askToolreel, type ToolOutcome, ToolreelCallError } from '../own-tools/ask-toolreel.js';
import { namedArgs } from './arguments.js';
import { currentMark, runMarked } from './marking.js';
import { surroundingToolsUrl } from './sessions.js';
import { type ErrorClass, outcomeOfThrown, thrownFor } from './thrown.js';
import { decodeValue, encodeValue, type TypedPlaces } from './values.js';

export { ToolreelCallError };

export interface RecordedOptions<Given extends unknown[] = never[]> {
  /** Whether it only reads. Without this it is a write, unless its name plainly says otherwise, as `get_order` does. */
  readOnly?: boolean;
  /** Picks the call's args, where the function also takes something that is no data, such as a connection. */
  args?(...given: Given): Record<string, unknown>;
  /** The classes of your own errors, so that `instanceof` holds for one that is replayed. */
  errors?: readonly ErrorClass[];
}

const messageIn = (error: unknown): string => (error as Error).message;

function callMessage(given: unknown[], { readOnly, args }: RecordedOptions<unknown[]>): object {
  try {
    return { args: encodeValue(namedArgs(args ? [args(...given)] : given), 'args'), readOnly };
  } catch (error) {
    return { fault: `${messageIn(error)}. Pick the args with the option "args".` };
  }
}

function outcomeOfResult(result: unknown): ToolOutcome | { fault: string } {
  try {
    const types: TypedPlaces = [];
    return { result: encodeValue(result, 'result', types), types: types.length > 0 ? types : undefined };
  } catch (error) {
    return { fault: `${messageIn(error)}. Return plain data.` };
  }
}

async function callThrough(
  url: string | Error,
  name: string,
  work: () => unknown,
  given: unknown[],
  options: RecordedOptions<unknown[]>,
): Promise<unknown> {
  if (typeof url !== 'string') throw new ToolreelCallError(url.message, 'failed');
  const headers = { 'x-toolreel-inside': currentMark() };
  let reply = await askToolreel(
    `${url}/functions/${encodeURIComponent(name)}`,
    callMessage(given, options),
    headers,
  );
  if (reply.run) {
    const [ended] = await Promise.allSettled([runMarked(url, reply.run, work)]);
    const report =
      ended.status === 'fulfilled' ? outcomeOfResult(ended.value) : outcomeOfThrown(ended.reason);
    reply = await askToolreel(`${url}/runs/${reply.run}`, report, headers);
    const isAsThrown = 'error' in report && JSON.stringify(report.error) === JSON.stringify(reply.error);
    if (ended.status === 'rejected' && isAsThrown) throw ended.reason;
  }
  if (reply.error) throw thrownFor(reply, options.errors);
  return decodeValue(reply.result, reply.types as TypedPlaces);
}

/**
 * Makes a function a tool that Toolreel records and replays. In replay it never runs. Outside Toolreel it is called
 * directly. Under Toolreel the answer is always a promise, so await it.
 */
export function recorded<Given extends unknown[], Result, This = unknown>(
  name: string,
  tool: (this: This, ...given: Given) => Result,
  options: RecordedOptions<NoInfer<Given>> = {},
): (this: This, ...given: Given) => Result extends PromiseLike<unknown> ? Result : Result | Promise<Result> {
  if (typeof name !== 'string' || !/^[^\s/]+$/.test(name) || /^\.+$/.test(name) || typeof tool !== 'function')
    throw new TypeError(
      "recorded takes a name without spaces or slashes, and a function: recorded('run_sql', fn)",
    );
  if (/Generator/.test(tool.constructor.name))
    throw new TypeError(
      `"${name}" is a generator, which cannot be recorded. Wrap a function that returns its result.`,
    );

  function wrapped(this: This, ...given: Given): unknown {
    const url = surroundingToolsUrl();
    if (url === undefined) return tool.apply(this, given);
    return callThrough(
      url,
      name,
      () => tool.apply(this, given),
      given,
      options as RecordedOptions<unknown[]>,
    );
  }
  // Frameworks read a function's name, length and source.
  const {
    prototype: _prototype,
    arguments: _given,
    caller: _caller,
    ...own
  } = Object.getOwnPropertyDescriptors(tool);
  Object.defineProperties(wrapped, { ...own, toString: { value: () => String(tool), configurable: true } });
  return wrapped as never;
}
