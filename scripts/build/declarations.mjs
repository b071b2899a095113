import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/** The library's types. Checking them is the job of `npm run typecheck`. */
export async function writeDeclarations() {
  const compiler = new URL('bin/tsc', import.meta.resolve('typescript/package.json'));
  await promisify(execFile)(process.execPath, [fileURLToPath(compiler), '-p', 'tsconfig.types.json']);
}
