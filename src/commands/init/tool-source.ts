import { resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { valueAt } from '../../base/json/value.js';
import { didYouMean } from '../../base/text/suggestion.js';
import { say } from '../../base/text/terminal.js';
import { projectPath } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { type UpstreamConfig, upstreamUrl } from '../../project/config/proxy.js';
import type { Manifest, ToolDefinition } from '../../project/manifest/manifest.js';
import { serverUrlOf } from '../../project/manifest/openapi.js';
import { parseManifestFile, readManifest } from '../../project/manifest/read.js';

/** Four cases a tool is a lot to review, and with a model it costs money. */
const MOST_TOOLS_UNASKED = 25;

export interface ToolFlags {
  manifest?: string;
  upstream?: string;
  tool?: string[];
}

/** The agent's tools, and where they were found. */
export interface ToolSource {
  manifest: Manifest;
  /** The manifest's file, from the project's folder. */
  path: string;
  /** The file's text, when it is yet to be written. */
  text?: string;
  upstream?: UpstreamConfig;
}

export function checkedUrl(flag: string, url: string): string {
  const fault = upstreamUrl.safeParse(url).error?.issues[0];
  if (fault) throw new ToolreelError('usage', `${flag}: ${fault.message}`);
  return url;
}

export function givenUpstream({ upstream }: ToolFlags): UpstreamConfig | undefined {
  return upstream === undefined ? undefined : { url: checkedUrl('--upstream', upstream) };
}

async function fromFile(root: string, file: string): Promise<ToolSource> {
  const manifest = await readManifest(file);
  const isOpenApi = manifest.tools.some(({ http }) => http);
  const url = isOpenApi ? serverUrlOf(valueAt(await parseManifestFile(file), 'servers', 0)) : '';
  const upstream = upstreamUrl.safeParse(url).success ? { url } : undefined;
  return { manifest, path: projectPath(root, file), upstream };
}

/** Undefined when neither the flags nor the config name any tools. */
export async function readTools(
  { root, config }: Project,
  flags: ToolFlags,
): Promise<ToolSource | undefined> {
  if (flags.manifest) return fromFile(root, resolve(flags.manifest));
  return config.manifest ? fromFile(root, resolve(root, config.manifest)) : undefined;
}

export function chosenTools({ tools }: Manifest, wanted: string[] = []): ToolDefinition[] {
  const names = tools.map(({ name }) => name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown)
    throw new ToolreelError('usage', `--tool: there is no tool "${unknown}".${didYouMean(unknown, names)}`);
  if (wanted.length > 0) return tools.filter(({ name }) => wanted.includes(name));
  if (tools.length > MOST_TOOLS_UNASKED) {
    say(
      `drafting cases for the first ${MOST_TOOLS_UNASKED} of ${tools.length} tools; name others with --tool`,
    );
  }
  return tools.slice(0, MOST_TOOLS_UNASKED);
}
