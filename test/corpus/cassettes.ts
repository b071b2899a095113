import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { CORPUS } from '../support/corpus.js';

// The expected calls are read here with another YAML library, so that a fault in the importer cannot hide itself.
const customTags = ['binary', { tag: 'tag:yaml.org,2002:python/unicode', resolve: (text) => text }];
const bytes = (value) => Buffer.from(value ?? '');
const plain = (body) => (body[0] === 0x1f && body[1] === 0x8b ? gunzipSync(body) : body);

export function filesIn(folder) {
  const names = readdirSync(join(CORPUS, folder)).filter((name) => /\.(yaml|har)$/.test(name));
  return names.map((name) => join(CORPUS, folder, name));
}

export function cassetteCalls(file) {
  return parse(readFileSync(file, 'utf8'), { customTags }).interactions.map(({ request, response }) => ({
    method: request.method.toUpperCase(),
    url: new URL(request.uri),
    headers: Object.entries(request.headers).map(([name, values]) => [
      name,
      [values]
        .flat()
        .map((value) => bytes(value).toString('latin1'))
        .join(', '),
    ]),
    body: bytes(request.body),
    status: response.status.code,
    answer: plain(bytes(response.body.string)),
  }));
}

export function harCalls(file) {
  const { entries } = JSON.parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, '')).log;
  return entries
    .filter(({ response }) => response.status > 0)
    .map(({ request, response: { status, content } }) => ({
      method: request.method,
      url: new URL(request.url),
      headers: request.headers.map(({ name, value }) => [name, value]),
      body: bytes(request.postData?.text),
      status,
      answer: Buffer.from(status === 304 ? '' : content.text, content.encoding),
    }));
}
