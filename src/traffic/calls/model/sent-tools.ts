import { ToolreelError } from '../../../base/errors.js';
import { type Json, type JsonObject, parseJson, stringifyJson, valueAt } from '../../../base/json/value.js';
import { remembering } from '../../../base/remember.js';
import { diffManifests, type ManifestChange } from '../../../project/manifest/diff.js';
import { hashedManifest } from '../../../project/manifest/hash.js';
import type { Manifest, ToolDefinition } from '../../../project/manifest/manifest.js';
import { definitionsIn } from '../../../project/manifest/tools.js';
import type { Call } from '../call.js';

/** Where in a request to a model its tools may be. */
const TOOLS_PATHS = [['tools'], ['functions'], ['toolConfig', 'tools']];

/** The Responses API also takes tools in items of its input, where Codex puts them all. */
function toolItemsIn(body: Json | undefined): Json[] {
  const input = valueAt(body, 'input');
  return Array.isArray(input) ? input.filter((item) => valueAt(item, 'type') === 'additional_tools') : [];
}

export function toolListsIn(body: Json | undefined): Json[] {
  const own = TOOLS_PATHS.map((path) => valueAt(body, ...path)).find(Boolean);
  const lists = [own, ...toolItemsIn(body).map((item) => valueAt(item, 'tools'))];
  return lists.flatMap((list) => (list ? [list] : []));
}

/** The fields of a request that hold its tools. */
export function toolFieldsIn(body: Json | undefined): JsonObject {
  const fields = TOOLS_PATHS.map(([name = '']) => [name, valueAt(body, name)]);
  return { ...Object.fromEntries(fields.filter(([, value]) => value)), input: toolItemsIn(body) };
}

export function toolsSentIn(body: Json | undefined): Json[] {
  return toolListsIn(body).flat();
}

/** From the key, so that whatever `ignore` names is not pinned. */
export function toolsText({ keyed: { body } }: Call): string {
  return stringifyJson(toolsSentIn(body));
}

/** The tools that an item of the list defines. One that the model's API would refuse is left out. */
export function sentDefinitions(entry: Json): ToolDefinition[] {
  try {
    return definitionsIn(entry, 'tool');
  } catch (error) {
    if (error instanceof ToolreelError) return [];
    throw error;
  }
}

/** Each tool as a manifest of its own, by name. */
function singleTools(text: string): [string, Manifest][] {
  const tools = (parseJson(text) as Json[]).flatMap(sentDefinitions);
  return tools.map((tool) => [tool.name, hashedManifest({ tools: [tool] })]);
}

/** The tool definitions that were sent to a model while recording. A later run may send any subset of them. */
export class SentToolsPin {
  private readonly recorded = new Set<string>();
  private versions: Map<string, Manifest[]> | undefined;

  /** Notes a recorded call to a model. */
  add(call: Call): void {
    this.recorded.add(toolsText(call));
  }

  /** The name of every tool that is pinned. */
  get names(): string[] {
    return [...this.recorded].flatMap(singleTools).map(([name]) => name);
  }

  /** How the tools of a request differ from the recorded ones. With no model call recorded, nothing is pinned. */
  changesIn(call: Call): ManifestChange[] {
    if (this.recorded.size === 0) return [];
    const text = toolsText(call);
    return this.recorded.has(text) ? [] : this.compare(text);
  }

  private readonly compare = remembering((text): ManifestChange[] =>
    singleTools(text).flatMap(([name, sent]) => {
      const pinned = this.versionsOf(name);
      if (pinned.some(({ hash }) => hash === sent.hash)) return [];
      return diffManifests(pinned.at(-1) ?? hashedManifest({ tools: [] }), sent);
    }),
  );

  private versionsOf(name: string): Manifest[] {
    if (!this.versions) {
      this.versions = new Map();
      for (const [tool, version] of [...this.recorded].flatMap(singleTools)) {
        this.versions.set(tool, [...(this.versions.get(tool) ?? []), version]);
      }
    }
    return this.versions.get(name) ?? [];
  }
}
