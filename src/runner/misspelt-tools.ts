import { didYouMean } from '../base/text/suggestion.js';
import type { Manifests } from '../evaluation/runs/run.js';
import type { Case } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';

function toolsNamedIn({ expect, overrides, approve }: Case): Set<string> {
  const patterns = [
    expect.never,
    expect.calls ?? [],
    expect.saw,
    expect.decisions,
    overrides,
    approve,
  ].flat();
  return new Set(patterns.flatMap(({ tool }) => (typeof tool === 'string' ? [tool] : [])));
}

/** A misspelt name under `never` forbids nothing. It is only noted: an agent may call what no manifest lists. */
export function misspeltTools(
  { config }: Project,
  cases: readonly Case[],
  { shared, upstreams, listed }: Manifests,
): string[] {
  const manifests = [shared, ...Object.values({ ...upstreams, ...listed })];
  const names = manifests.flatMap((manifest) => manifest?.tools.map(({ name }) => name) ?? []);
  const known = new Set([...names, ...Object.keys(config.tools)]);
  return cases.flatMap((one) =>
    [...toolsNamedIn(one)].flatMap((tool) => {
      const suggestion = known.has(tool) ? '' : didYouMean(tool, names);
      return suggestion
        ? [`${one.file} names the tool "${tool}", which the manifest lacks.${suggestion}`]
        : [];
    }),
  );
}
