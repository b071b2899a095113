import { dirname, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { messageOf, ToolreelError } from '../../../base/errors.js';
import { displayPath } from '../../../base/files/display-path.js';
import { parseJsonText } from '../../../base/files/document.js';
import { decodeText, readBytes, readText } from '../../../base/files/text.js';
import { sha256 } from '../../../base/json/hash.js';
import { isObject, type Json, stringifyJson, tryParseJson, valueAt } from '../../../base/json/value.js';
import type { Pin } from '../format.js';
import type { EntryList } from './entry.js';
import { checkFixtureHash, type FixtureContext, fixtureEntries } from './fixture.js';
import { harTakes } from './har.js';
import { parsePythonYaml } from './python-yaml.js';
import { vcrEntries } from './vcr.js';

const MAX_FILE_MB = 500;
const FORMS = 'Toolreel imports HAR files, VCR.py cassettes and plain fixtures.';
const RUBY_CASSETTE = 'is a Ruby VCR or Betamax cassette, which is another format than VCR.py';

function unpacked(file: string): Buffer {
  const bytes = readBytes(file);
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const maxOutputLength = MAX_FILE_MB * 2 ** 20;
  if (bytes.length > maxOutputLength) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: is larger than ${MAX_FILE_MB} MiB`,
      'Split it.',
    );
  }
  try {
    return isGzip ? gunzipSync(bytes, { maxOutputLength }) : bytes;
  } catch (error) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: cannot be unpacked (${messageOf(error)})`,
      'Check the file.',
      { cause: error },
    );
  }
}

function refusal(file: string, cause: string, nextStep = FORMS): ToolreelError {
  return new ToolreelError('invalid_file', `${displayPath(file)}: ${cause}`, nextStep);
}

function parseFile(file: string): Json {
  const bytes = unpacked(file);
  if (bytes.toString('latin1', 0, 4) === 'PK\x03\x04')
    throw refusal(file, 'is a zip archive', 'Unpack it, and import the HAR file in it.');
  const text = decodeText(bytes);
  // Ruby's own YAML tags would fail first.
  if (/^(?:http_interactions:|- !ruby\/struct:VCR)/m.test(text)) throw refusal(file, RUBY_CASSETTE);
  if (text.trim() === '') throw refusal(file, 'is empty');
  return /^\s*\{\s*"/.test(text) ? parseJsonText(file, text) : (parsePythonYaml(file, text) as Json);
}

/** Toolreel's hash, and the two that a hand-made recorder takes: of the file, and of its JSON. */
function hashesOf(root: string, { file, manifest }: Pin): string[] {
  const path = resolve(root, file);
  return [
    manifest.hash,
    sha256(readBytes(path)),
    sha256(stringifyJson(tryParseJson(readText(path)) ?? null)),
  ];
}

/** Tells a file's form by its content, and reads it into the entries of one or more takes. */
export function readEntries(
  file: string,
  root: string,
  context: FixtureContext,
): { lists: EntryList[]; notes: string[] } {
  const document = parseFile(file);
  const harEntries = valueAt(document, 'log', 'entries');
  if (Array.isArray(harEntries))
    return { lists: harTakes(harEntries, dirname(file)).map((entries) => ({ file, entries })), notes: [] };

  const interactions = valueAt(document, 'interactions');
  if (valueAt(interactions, 0, 'response', 'code') !== undefined)
    throw refusal(file, 'is a go-vcr cassette, which is another format than VCR.py');
  if (Array.isArray(interactions)) return { lists: [{ file, entries: vcrEntries(interactions) }], notes: [] };

  const responses = valueAt(document, 'responses');
  if (isObject(responses)) {
    const notes = checkFixtureHash(file, valueAt(document, 'manifestHash'), context.pins, (pin) =>
      hashesOf(root, pin),
    );
    return { lists: [{ file, entries: fixtureEntries(responses, context), fixture: true }], notes };
  }
  const cause =
    valueAt(document, 'http_interactions') === undefined
      ? 'has no "log.entries", "interactions" or "responses", so it holds no HTTP calls'
      : RUBY_CASSETTE;
  throw refusal(file, cause);
}
