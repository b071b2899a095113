import { hashJson } from '../../base/json/hash.js';
import { asText, type Json, tryParseJson } from '../../base/json/value.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import type { Call } from '../calls/call.js';
import { keyedArgs } from '../calls/key.js';

/** A plain fixture knows a call by its tool and args alone, not by how they are sent. */
export function fixtureKey(
  { upstream, args, rules }: Call,
  tool: string,
  manifest: Manifest | undefined,
): string {
  return hashJson(['fixture', upstream, tool, keyedArgs(args, 'json', rules, manifest)]);
}

/** A URL cannot say whether `7` is a number or text, so it stands for either. */
function readingsOf(call: Call): Call[] {
  if (call.body.format !== 'none') return [call];
  const each = (change: (value: Json) => Json): Call => ({
    ...call,
    args: Object.fromEntries(Object.entries(call.args).map(([name, value]) => [name, change(value)])),
  });
  const typed = (value: Json): Json => {
    const parsed = typeof value === 'string' ? tryParseJson(value) : undefined;
    return parsed !== undefined && asText(parsed) === value ? parsed : value;
  };
  return [call, each(typed), each((value) => (typeof value === 'object' ? value : String(value)))];
}

/** The keys under which a fixture may hold this call. With no manifest, the last path segment names the tool. */
export function fixtureKeys(call: Call, manifest: Manifest | undefined): string[] {
  const segment = /^(?:GET|POST) .*\/([^/]+)$/.exec(call.tool)?.[1];
  const tools = [call.tool, ...(segment ? [segment] : [])];
  return readingsOf(call).flatMap((reading) => tools.map((tool) => fixtureKey(reading, tool, manifest)));
}
