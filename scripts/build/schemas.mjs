import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Runs the zod schemas' own source, so the JSON Schemas cannot differ from what the command accepts. */
export async function writeSchemas() {
  const { outputFiles } = await build({
    entryPoints: ['src/project/published-schemas.ts'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    logLevel: 'warning',
  });
  const source = Buffer.from(outputFiles[0].contents).toString('base64');
  const { publishedSchemas } = await import(`data:text/javascript;base64,${source}`);
  rmSync('schemas', { recursive: true, force: true });
  mkdirSync('schemas');
  for (const [name, schema] of Object.entries(publishedSchemas()))
    writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}
