import { type Difference, differences, preview } from '../../base/json/differences.js';
import { isObject, type Json, valueAt } from '../../base/json/value.js';
import { canonicalDefinitions, canonicalTool } from './hash.js';
import type { Manifest } from './manifest.js';
import { mapSchema, pointerKeys } from './schema.js';

export interface ManifestChange {
  tool: string;
  kind: 'added' | 'removed' | 'changed';
  /** For `changed`: such as `description`, `inputSchema.properties.id.type` or `$defs.Order.required[0]`. */
  field?: string;
  before?: Json;
  after?: Json;
  /** A schema now admits other values. False for an added or removed tool, and when only wording changed. */
  schemaChanged: boolean;
}

const WORDING = ['description', 'title', 'example', 'examples', '$comment'];
const CONTEXT_CHARACTERS = 25;

function withoutWording(schema: Json | undefined): Json {
  if (!isObject(schema)) return schema ?? null;
  return mapSchema(schema, (copy) => {
    for (const keyword of WORDING) delete copy[keyword];
    return copy;
  });
}

/** The differences between two schemas, each marked as wording or not. */
function schemaChanges(tool: string, root: string, before?: Json, after?: Json): ManifestChange[] {
  const under = (schema: Json | undefined): Json => (schema === undefined ? {} : { [root]: schema });
  const found = differences(under(before), under(after));
  if (found.length === 0) return [];
  const structural = differences(under(withoutWording(before)), under(withoutWording(after)));
  const paths = new Set(structural.map(({ path }) => path));
  return found.map((difference) => changeOf(tool, difference, paths.has(difference.path)));
}

function changeOf(tool: string, { path, before, after }: Difference, schemaChanged: boolean): ManifestChange {
  return { tool, kind: 'changed', field: path, before, after, schemaChanged };
}

function definitionsUsedBy(schema: Json | undefined): string[] {
  const names: string[] = [];
  if (!isObject(schema)) return names;
  mapSchema(schema, (copy) => {
    const name = typeof copy.$ref === 'string' ? pointerKeys(copy.$ref)?.[1] : undefined;
    if (name !== undefined) names.push(name);
    return copy;
  });
  return names;
}

/** Finds the tools that reach a shared schema, through any number of others. */
function toolFinder({ tools, definitions = {} }: Manifest): (definition: string) => Set<string> {
  const users = new Map<string, { tools: string[]; schemas: string[] }>();
  for (const name of Object.keys(definitions)) users.set(name, { tools: [], schemas: [] });
  for (const [user, schema] of Object.entries(definitions)) {
    for (const name of definitionsUsedBy(schema)) users.get(name)?.schemas.push(user);
  }
  for (const tool of tools) {
    const used = [tool.inputSchema, tool.outputSchema].flatMap(definitionsUsedBy);
    for (const name of used) users.get(name)?.tools.push(tool.name);
  }
  return (definition) => {
    const reached = new Set([definition]);
    for (const name of reached) for (const user of users.get(name)?.schemas ?? []) reached.add(user);
    return new Set([...reached].flatMap((name) => users.get(name)?.tools ?? []).sort());
  };
}

/** An edit to a shared schema is listed in full for one tool. Each other tool that it reaches is named once. */
function sharedChanges(pinned: Manifest, current: Manifest): ManifestChange[] {
  const before = canonicalDefinitions(pinned.definitions);
  const edits = Object.entries(canonicalDefinitions(current.definitions))
    // A schema that came or went shows at the `$ref` that came or went with it.
    .filter(([name]) => Object.hasOwn(before, name))
    .map(([name, after]) => ({ name, found: schemaChanges('', `$defs.${name}`, before[name], after) }))
    .filter(({ found }) => found.length > 0);
  if (edits.length === 0) return [];
  const toolsUsing = toolFinder(current);
  const named = new Set<string>();
  return edits.flatMap(({ name, found }) => {
    const structural = found.find((change) => change.schemaChanged);
    const example = structural ? [structural] : found.slice(0, 1);
    return [...toolsUsing(name)].flatMap((tool, index) => {
      const mention = `${Boolean(structural)} ${tool}`;
      const brief = named.has(mention) ? [] : example;
      named.add(mention);
      return (index === 0 ? found : brief).map((change) => ({ ...change, tool }));
    });
  });
}

export function diffManifests(pinned: Manifest, current: Manifest): ManifestChange[] {
  if (pinned.hash === current.hash) return [];
  const [earlier, later] = [pinned, current].map(
    ({ tools }) => new Map(tools.map((tool) => [tool.name, canonicalTool(tool)])),
  );
  const names = new Set([...pinned.tools, ...current.tools].map(({ name }) => name));
  const own = [...names].sort().flatMap((tool): ManifestChange[] => {
    const [before, after] = [earlier?.get(tool), later?.get(tool)];
    if (!before || !after) return [{ tool, kind: before ? 'removed' : 'added', schemaChanged: false }];
    const reworded = differences(before.description ?? '', after.description ?? '');
    return [
      ...reworded.map((difference) => changeOf(tool, { ...difference, path: 'description' }, false)),
      ...['inputSchema', 'outputSchema'].flatMap((root) =>
        schemaChanges(tool, root, valueAt(before, root), valueAt(after, root)),
      ),
    ];
  });
  return [...own, ...sharedChanges(pinned, current)];
}

/** Two long texts, cut to start just before the place where they part. */
function fromFirstEdit(before: Json, after: Json): Json[] {
  if (typeof before !== 'string' || typeof after !== 'string') return [before, after];
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  if (same <= 2 * CONTEXT_CHARACTERS) return [before, after];
  return [before, after].map((text) => `…${text.slice(same - CONTEXT_CHARACTERS)}`);
}

export function describeChange({ tool, kind, field, before, after }: ManifestChange): string {
  if (kind !== 'changed') return `${tool}: tool ${kind}`;
  if (before === undefined) return `${tool}: ${field} added: ${preview(after)}`;
  if (after === undefined) return `${tool}: ${field} removed (was ${preview(before)})`;
  const [from, to] = fromFirstEdit(before, after);
  return `${tool}: ${field} changed from ${preview(from)} to ${preview(to)}`;
}
