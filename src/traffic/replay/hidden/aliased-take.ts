import type { Take } from '../../recordings/format.js';
import { Copies } from '../../secrets/copies.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import type { Identities } from './identities.js';

/** The take with each placeholder as replay knows it, also where it stands in base64. */
export function aliasedTake(take: Take, identities: Identities): Take {
  const { hidden = [] } = take;
  if (hidden.every((entry) => identities.aliasOf(entry) === entry.placeholder)) return take;
  const renamings = new Map<string, Copies>();
  const renamingFor = (upstream: string): Copies => {
    const copies = new Copies();
    const isOwn = (entry: HiddenValue): boolean => (entry.upstream ?? upstream) === upstream;
    // The first word on a placeholder counts. One that stays is listed too, or `_1` would be found in `_10`.
    for (const entry of [...hidden.filter(isOwn), ...hidden])
      copies.add(entry.placeholder, identities.aliasOf(entry));
    renamings.set(upstream, copies);
    return copies;
  };
  const calls = take.calls.map((call) => {
    const renaming = renamings.get(call.upstream) ?? renamingFor(call.upstream);
    return JSON.parse(renaming.scrub(JSON.stringify(call)));
  });
  return { ...take, calls };
}
