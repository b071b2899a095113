import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

async function tsc(...args) {
  const compiler = new URL('bin/tsc', import.meta.resolve('typescript/package.json'));
  const { stdout } = await promisify(execFile)(process.execPath, [fileURLToPath(compiler), ...args]);
  return stdout;
}

/** The library's types, less the files that they do not lead to. Checking them is the job of `npm run typecheck`. */
export async function writeDeclarations() {
  await tsc('-p', 'tsconfig.types.json');
  const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const entries = Object.values(exports).flatMap(({ types }) => types ?? []);
  const listed = await tsc(
    '--ignoreConfig',
    '--listFilesOnly',
    '--noLib',
    '--module',
    'nodenext',
    ...entries,
  );
  const reached = new Set(
    listed
      .split(/\r?\n/)
      .filter(Boolean)
      .map((file) => resolve(file)),
  );
  const root = resolve('dist/types');
  const foreign = [...reached].find((file) => !file.startsWith(root));
  if (foreign) throw new Error(`The published types lead to ${foreign}, which users do not install.`);
  for (const name of readdirSync(root, { recursive: true })) {
    const file = resolve(root, name);
    if (![...reached].some((kept) => kept.startsWith(file))) rmSync(file, { recursive: true, force: true });
  }
}
