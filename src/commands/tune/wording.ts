import { preview } from '../../base/json/differences.js';
import { plural, truncatedItems } from '../../base/text/figures.js';
import { editsFor, flowYaml, withEdits, yamlName } from '../../traffic/advice/settings.js';
import type { CheckedSetting, MissCounts, Tuning } from '../../traffic/advice/tuning.js';

const MAX_LISTED = 8;

function describeCures({ inSessions, inTakes }: MissCounts): string {
  const between = inTakes > 0 ? `, and ${inTakes} between the takes` : '';
  return `cures ${plural(inSessions, 'miss', 'misses')}${between}`;
}

/** One patch to the config, as YAML, with each setting's evidence in a comment above its line. */
export function describePatch(accepted: readonly CheckedSetting[]): string[] {
  const patch = withEdits(
    {},
    accepted.flatMap(({ setting }) => editsFor(setting)),
  );
  const commentsOn = (...path: string[]): string[] =>
    accepted
      .filter(({ setting }) => editsFor(setting).at(-1)?.path.slice(0, 3).join('\n') === path.join('\n'))
      .map(
        ({ setting, evidence, cures }) =>
          `    # ${'name' in setting ? `${yamlName(setting.name)}: ` : ''}${evidence}; ${describeCures(cures)}`,
      );
  return Object.entries(patch).flatMap(([section, entries]) => [
    `${section}:`,
    ...Object.entries(entries as object).flatMap(([entry, settings]) => [
      `  ${yamlName(entry)}:`,
      ...Object.entries(settings).flatMap(([key, value]) => [
        ...commentsOn(section, entry, key),
        `    ${key}: ${flowYaml(value)}`,
      ]),
    ]),
  ]);
}

export function describeRefused({ refused }: Tuning): string[] {
  const lines = refused.map(({ remedy, objection }) => {
    const entries = remedy.map(({ setting }) => ('tool' in setting ? setting.tool : setting.upstream));
    return `  ${entries[0]}: ${objection}`;
  });
  return lines.length > 0
    ? [
        '',
        'Left as they are, as the takes speak against a change:',
        ...truncatedItems([...new Set(lines)], MAX_LISTED),
      ]
    : [];
}

export function describeLeft({ left }: Tuning): string[] {
  const calls = left.map(({ asSent: { tool, args } }) => `  ${tool} ${preview(args, 100)}`);
  if (calls.length === 0) return [];
  return [
    '',
    `No safe setting cures ${plural(calls.length, 'miss', 'misses')}. If the agent is right to make these calls, record them:`,
    ...truncatedItems([...new Set(calls)], MAX_LISTED),
  ];
}
