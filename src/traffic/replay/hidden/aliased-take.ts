import { bodyText, bytesOfText } from '../../../base/processes/memory.js';
import { type BodyParts, FilePart } from '../../recordings/body-parts.js';
import type { StoredCall, Take } from '../../recordings/format.js';
import { Copies } from '../../secrets/copies.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import { holdsPlaceholder } from '../../secrets/placeholder.js';
import type { Identities } from './identities.js';

function renamedBytes(body: Buffer, renaming: Copies): Buffer {
  if (!holdsPlaceholder({ headers: [], body })) return body;
  return bytesOfText(renaming.scrub(bodyText(body, 'latin1')), 'latin1');
}

function renamedParts(parts: BodyParts, renaming: Copies): BodyParts {
  return parts.map((part) =>
    part instanceof FilePart
      ? new FilePart(part.file, () => renamedBytes(part.bytes, renaming))
      : renaming.scrub(part as string),
  );
}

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
    const renamed: StoredCall = JSON.parse(renaming.scrub(JSON.stringify(call)));
    for (const side of ['request', 'response'] as const) {
      const [parts, message] = [call[side]?.parts, renamed[side]];
      if (parts && message) message.parts = renamedParts(parts, renaming);
    }
    return renamed;
  });
  return { ...take, calls };
}
