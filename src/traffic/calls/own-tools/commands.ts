import { asText, isObject, type Json, tryParseJson, valueAt } from '../../../base/json/value.js';
import type { Override } from '../../../project/config/rules.js';
import { certainSubcommands } from '../../../project/rules/subcommands.js';
import { bodyValue, looksLikeJson } from '../body.js';
import type { Protocol } from '../call.js';
import { jsonAnswer } from './functions.js';

// A command's call is kept as `POST /commands/NAME` with `{ argv, stdin, cwd }`, and answered with
// `{ stdout, stderr, exitCode }`. Bytes that are no text stand as `{ base64 }`.

export const COMMAND_PATH = '/commands/';
const OUTPUT_FIELDS = ['stdout', 'stderr', 'exitCode'];

/** A body that does not spell out the output is what the command prints: on stderr, under a status that fails. */
function outputFor({ status, body = '' }: NonNullable<Override['respond']>): Json {
  const hasFailed = status >= 400;
  const isSpeltOut = isObject(body) && OUTPUT_FIELDS.some((field) => field in body);
  const given = isSpeltOut ? body : { [hasFailed ? 'stderr' : 'stdout']: asText(body) };
  return { stdout: '', stderr: '', exitCode: Number(hasFailed), ...given };
}

function printedIn(result: Json): Json[] {
  const stdout = valueAt(result, 'stdout');
  if (typeof stdout !== 'string' || valueAt(result, 'exitCode') === undefined) return [];
  const parsed = looksLikeJson(stdout) ? tryParseJson(stdout) : undefined;
  return parsed === undefined ? [stdout] : [parsed, stdout];
}

export const commandProtocol: Protocol = {
  name: 'command',
  upstreamKind: 'command',
  runsInAgent: true,
  understand({ path, body }, { kind, name }) {
    if (kind !== 'command' || !path.startsWith(COMMAND_PATH) || !isObject(body.value)) return undefined;
    const words = certainSubcommands(body.value);
    return {
      operations: [{ name, args: body.value }],
      narrowerNames: words.map((_, at) => [name, ...words.slice(0, at + 1)].join(' ')),
      alwaysNamed: true,
      // No name vouches for a command: `git fetch` and `go get` both write.
      effect: 'write',
    };
  },
  resultOf({ body, headers }) {
    const value = bodyValue(body, headers);
    return { value, isError: valueAt(value, 'exitCode') !== 0 };
  },
  readingsOf: printedIn,
  respond: (respond) => jsonAnswer(200, outputFor(respond)),
};
