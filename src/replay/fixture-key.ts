import type { Call } from '../calls/call.js';
import { keyedArgs } from '../calls/key.js';
import { hashJson } from '../json/hash.js';
import type { Manifest } from '../manifest/manifest.js';

/** A plain fixture knows a call by its tool and args alone, not by how they are sent. */
export function fixtureKey(
  { upstream, args, rules }: Call,
  tool: string,
  manifest: Manifest | undefined,
): string {
  return hashJson(['fixture', upstream, tool, keyedArgs(args, 'json', rules, manifest)]);
}

/** The keys under which a fixture may hold this call. With no manifest, the last path segment names the tool. */
export function fixtureKeys(call: Call, manifest: Manifest | undefined): string[] {
  const segment = /^(?:GET|POST) .*\/([^/]+)$/.exec(call.tool)?.[1];
  return [call.tool, ...(segment ? [segment] : [])].map((tool) => fixtureKey(call, tool, manifest));
}
