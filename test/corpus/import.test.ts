import { startSession } from 'toolreel';
import { expect, test } from 'vitest';
import { send } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { cassetteCalls, filesIn, harCalls } from './cassettes.js';

const DNS = ['digitalocean', 'dreamhost', 'glesys', 'inwx', 'njalla', 'powerdns', 'route53'];
const MODELS = ['bedrock', 'google-genai', 'openai', 'vertexai'];
const folders = [
  'har',
  ...DNS.map((name) => `vcr-dns/${name}`),
  ...MODELS.map((name) => `vcr-models/${name}`),
];
const FRAMING = /^(:.*|host|content-length|transfer-encoding|connection)$/i;

test.each(folders.flatMap(filesIn).map((file) => [file.split('/').slice(-2).join('/'), file]))(
  '%s imports, and its calls get their recorded answers',
  async (_, file) => {
    const project = makeProject();
    const imported = await project.run(['import', file]);
    expect(imported.code, imported.stderr).toBe(0);
    const proxy = await startSession({ mode: 'replay', cwd: project.dir });
    for (const { method, url, headers, body, status, answer } of (file.endsWith('.har')
      ? harCalls
      : cassetteCalls)(file)) {
      const base = proxy.urls[url.host.replace(':', '-')];
      const kept = Object.fromEntries(headers.filter(([name]) => !FRAMING.test(name)));
      const reply = await send(base, url.pathname + url.search, {
        method,
        headers: kept,
        body: body.length > 0 ? body : undefined,
      });
      const text = reply.body.toString('latin1').replaceAll(base, url.origin);
      expect([reply.status, text]).toEqual([status, answer.toString('latin1')]);
    }
    await proxy.close();
  },
);
