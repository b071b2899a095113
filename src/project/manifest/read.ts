import { messageOf, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { parseJsonText } from '../../base/files/document.js';
import { readText } from '../../base/files/text.js';
import { isObject, type Json, tryParseJson, valueAt } from '../../base/json/value.js';
import type { Manifest } from './manifest.js';
import { manifestFromOpenApi } from './openapi.js';
import { manifestFromTools } from './tools.js';

const FORMS =
  'A manifest is an MCP tools/list result, an OpenAI or Anthropic tools array, OpenAPI 3 or Swagger 2.';

async function parseFile(file: string): Promise<Json> {
  const text = readText(file);
  if (!/^\s*[^#\s]/m.test(text))
    throw new ToolreelError('invalid_manifest', `${displayPath(file)}: is empty`, FORMS);
  if (/\.json$/i.test(file)) return parseJsonText(file, text);
  const json = tryParseJson(text);
  if (json !== undefined) return json;
  const { parseLargeYaml } = await import('../../base/files/large-yaml.js');
  return parseLargeYaml(file, text) as Json;
}

/** Swagger 2 is given as OpenAPI 3. */
export async function parseManifestFile(file: string): Promise<Json> {
  const document = await parseFile(file);
  if (!isObject(document) || document.swagger === undefined) return document;
  const { upgradeFromTwoToThree } = await import('@scalar/openapi-upgrader/2.0-to-3.0');
  try {
    // In YAML, an unquoted 2.0 is a number.
    return upgradeFromTwoToThree({ ...document, swagger: '2.0' }) as Json;
  } catch (error) {
    throw new ToolreelError(
      'invalid_manifest',
      `${displayPath(file)}: is not valid Swagger 2: ${messageOf(error)}`,
      FORMS,
    );
  }
}

function manifestOf(document: Json): Manifest {
  if (isObject(document) && document.openapi !== undefined) {
    if (/^3(\.|$)/.test(String(document.openapi))) return manifestFromOpenApi(document);
    throw new ToolreelError('invalid_manifest', `is OpenAPI ${document.openapi}, not OpenAPI 3`, FORMS);
  }
  const places = [document, valueAt(document, 'tools'), valueAt(document, 'result', 'tools')];
  const tools = places.find(Array.isArray);
  if (!tools)
    throw new ToolreelError(
      'invalid_manifest',
      'has neither a list of tools nor an "openapi" version',
      FORMS,
    );
  return manifestFromTools(tools);
}

export async function readManifest(file: string): Promise<Manifest> {
  const document = await parseManifestFile(file);
  try {
    const manifest = manifestOf(document);
    if (manifest.tools.length === 0) throw new ToolreelError('invalid_manifest', 'defines no tools', FORMS);
    return manifest;
  } catch (error) {
    if (!(error instanceof ToolreelError)) throw error;
    throw new ToolreelError('invalid_manifest', `${displayPath(file)}: ${error.message}`, error.next, {
      cause: error,
    });
  }
}
