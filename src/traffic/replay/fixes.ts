import { canonicalJson } from '../../base/json/value.js';
import type { Normalizer } from '../../project/config/proxy.js';
import type { Miss } from '../../project/trajectory/entry.js';
import { normalize } from '../calls/arg-rules.js';
import type { Call } from '../calls/call.js';
import type { CallIdentity } from './writes.js';

const MAX_IGNORED = 3;
const NORMALIZERS: Normalizer[][] = [
  ['trim'],
  ['casefold'],
  ['whitespace'],
  ['whitespace', 'casefold'],
  ['sort'],
];

const yamlName = (name: string): string => (/^[A-Za-z_][\w.-]*$/.test(name) ? name : JSON.stringify(name));
const yamlList = (names: readonly string[]): string => `[${names.map(yamlName).join(', ')}]`;

function configLine({ configName }: CallIdentity, setting: string): string {
  return `tools: { ${yamlName(configName)}: { ${setting} } }`;
}

export function volatileLine(call: CallIdentity, fields: readonly string[]): string {
  return configLine(call, `volatile: ${yamlList(fields)}`);
}

export function readOnlyLine(write: CallIdentity): string {
  return configLine(write, 'readOnly: true');
}

/** The line that would let `call` pass by `write`, with the other settings that could as a comment. */
export function fixForWrite(write: CallIdentity, call: Call): string {
  if (write.tool === call.tool) {
    return `${configLine(write, 'scope: [<the argument that names what it changes>]')}  # or readOnly: true`;
  }
  const touches = `touches: ${yamlList([...(write.rules.touches ?? [])].filter((tool) => tool !== write.tool && tool !== call.tool))}`;
  return `${readOnlyLine(write)}  # or scope: [<argument>], or a ${touches} list without ${yamlName(call.tool)}`;
}

/** The `normalize` or `ignore` line that would make two calls of one tool equal. */
export function fixForDifferences(call: Call, nearest: Call, found: Miss['differences']): string | undefined {
  if (call.tool !== nearest.tool || found.length === 0 || found.length > MAX_IGNORED) return undefined;
  const names = found.map(({ path }) =>
    /^(?:query|body|headers)\.(.+)/.exec(path)?.[1]?.replace(/^cookie\..*/, 'cookie'),
  );
  if (!names.every((name) => name !== undefined)) return undefined;

  const [{ recorded, sent } = {}] = found;
  if (found.length === 1 && recorded !== undefined && sent !== undefined) {
    const evened = NORMALIZERS.find(
      (steps) => canonicalJson(normalize(recorded, steps)) === canonicalJson(normalize(sent, steps)),
    );
    if (evened)
      return configLine(call, `normalize: { ${yamlName(names[0] as string)}: ${yamlList(evened)} }`);
  }
  return configLine(
    call,
    `ignore: ${yamlList([...new Set(names.map((name) => name.replace(/\[\d+\]$/, '')))])}`,
  );
}
