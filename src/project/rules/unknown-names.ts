import { ToolreelError } from '../../base/errors.js';
import { valueAt } from '../../base/json/value.js';
import { truncatedList } from '../../base/text/figures.js';
import { didYouMean } from '../../base/text/suggestion.js';
import type { CallPattern } from '../config/rules.js';

export interface ToolNames {
  names: readonly string[];
  /** No call can have another name. */
  isWhole: boolean;
}

/** The names that calls are known to go by. */
export interface KnownNames {
  /** Undefined when there may be any others. */
  upstreams: readonly string[] | undefined;
  /** The tools on one upstream, or on all. */
  toolsOn(upstream: string | undefined): ToolNames;
}

/** The tools that a pattern names outright; none when it picks calls in another way. */
export function toolsNamedBy({ tool }: CallPattern): string[] {
  const names = valueAt(tool, '$in') ?? valueAt(tool, '$or') ?? [valueAt(tool, '$eq') ?? tool];
  return Array.isArray(names) && names.every((name) => typeof name === 'string') ? names : [];
}

/**
 * A rule with a misspelt name forbids nothing, so it is refused. Where a call may have a name that nobody listed,
 * a name that is close to a known one only gives a note. `source` says where the patterns were written.
 */
export function checkNames(source: string, patterns: readonly CallPattern[], known: KnownNames): string[] {
  const notes: string[] = [];
  for (const pattern of patterns) {
    const { upstream } = pattern;
    if (upstream !== undefined && known.upstreams?.includes(upstream) === false) {
      throw new ToolreelError(
        'invalid_file',
        `${source} names the upstream "${upstream}", which does not exist.${didYouMean(upstream, known.upstreams)}`,
        `The upstreams are: ${truncatedList(known.upstreams)}.`,
      );
    }
    const { names, isWhole } = known.toolsOn(upstream);
    // No manifest lists a name with a slash, such as "DELETE /orders/7" or a protocol's "resources/read".
    // Nor does any list a command's subcommands, as in "kubectl delete".
    const isKnown = (name: string): boolean =>
      name.includes('/') || names.includes(name) || names.includes(name.split(' ')[0] as string);
    for (const tool of toolsNamedBy(pattern).filter((name) => !isKnown(name))) {
      const suggestion = didYouMean(tool, names);
      const manifest = upstream === undefined ? 'the manifest' : `the manifest of "${upstream}"`;
      const message = `${source} names the tool "${tool}", which ${manifest} lacks.${suggestion}`;
      if (isWhole) {
        const next = `Mend the name. If the agent can call such a tool, list it in toolreel.yaml: tools: { ${JSON.stringify(tool)}: {} }`;
        throw new ToolreelError('invalid_file', message, next);
      }
      if (suggestion) notes.push(message);
    }
  }
  return notes;
}
