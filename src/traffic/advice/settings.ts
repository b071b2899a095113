import type { JsonObject } from '../../base/json/value.js';
import type { Normalizer, ToolConfig } from '../../project/config/proxy.js';

/** An entry under `tools:`. */
export interface ToolEntry {
  tool: string;
  /** The binding that it needs, where the config has none yet. */
  http?: string;
}

/** One thing to say in the config. */
export type ConfigSetting =
  | (ToolEntry & { key: 'ignore' | 'similar' | 'volatile' | 'scope'; name: string })
  | (ToolEntry & { key: 'normalize'; name: string; steps: Normalizer[] })
  | (ToolEntry & { key: 'readOnly' | 'http' })
  | { key: 'isolated'; upstream: string };

export interface ProposedSetting {
  setting: ConfigSetting;
  /** What the takes or the run show, in words. */
  evidence: string;
}

/** Settings that help only together. */
export type Remedy = readonly ProposedSetting[];

/** Where a setting goes in the config, and what. A list adds to the list that is there. */
export interface ConfigEdit {
  path: string[];
  value: string | true | string[];
}

export function editsFor(setting: ConfigSetting): ConfigEdit[] {
  if (setting.key === 'isolated') return [{ path: ['upstreams', setting.upstream, 'isolated'], value: true }];
  const at = (...path: string[]): string[] => ['tools', setting.tool, ...path];
  const binding = setting.http ? [{ path: at('http'), value: setting.http }] : [];
  switch (setting.key) {
    case 'http':
      return binding;
    case 'readOnly':
      return [...binding, { path: at('readOnly'), value: true }];
    case 'normalize':
      return [...binding, { path: at('normalize', setting.name), value: setting.steps }];
    default:
      return [...binding, { path: at(setting.key), value: [setting.name] }];
  }
}

export function settingId(setting: ConfigSetting): string {
  return JSON.stringify(editsFor(setting).at(-1));
}

/** A copy of the config with these edits. */
export function withEdits(config: JsonObject, edits: readonly ConfigEdit[]): JsonObject {
  const put = (into: JsonObject, [key = '', ...rest]: string[], value: ConfigEdit['value']): JsonObject => {
    const present = Object.hasOwn(into, key) ? into[key] : undefined;
    if (rest.length > 0) return { ...into, [key]: put((present ?? {}) as JsonObject, rest, value) };
    const all = Array.isArray(value) ? [...new Set([present ?? [], value].flat())] : value;
    return { ...into, [key]: all };
  };
  return edits.reduce((current, { path, value }) => put(current, path, value), config);
}

export function toolConfigsWith(
  tools: Readonly<Record<string, ToolConfig>>,
  settings: readonly ConfigSetting[],
): Record<string, ToolConfig> {
  const config = withEdits({ tools } as JsonObject, settings.flatMap(editsFor));
  return config.tools as Record<string, ToolConfig>;
}

/** A name as YAML reads it back, also inside brackets. */
export function yamlName(name: string): string {
  const isPlain = /^[A-Za-z_][\w.-]*$/.test(name) && !/^(true|false|null)$/i.test(name);
  return isPlain ? name : JSON.stringify(name);
}

export function flowYaml(value: unknown): string {
  if (typeof value === 'string') return yamlName(value);
  if (Array.isArray(value)) return `[${value.map(flowYaml).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  return `{ ${Object.entries(value)
    .map(([key, inner]) => `${yamlName(key)}: ${flowYaml(inner)}`)
    .join(', ')} }`;
}

/** The settings as YAML, with one line for each section. */
export function settingsText(settings: readonly ConfigSetting[]): string {
  return Object.entries(withEdits({}, settings.flatMap(editsFor)))
    .map(([section, entries]) => `${section}: ${flowYaml(entries)}`)
    .join('\n');
}
