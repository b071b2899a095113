import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, makeProject, ROOT } from '../../support/project.js';

const SQLITE = 'node_modules/better-sqlite3';
const WITHOUT_BUILD = [
  `${SQLITE}/lib`,
  `${SQLITE}/package.json`,
  'node_modules/bindings',
  'node_modules/file-uri-to-path',
];

test.each([
  ['was never built', {}],
  ['cannot be loaded', { [`${SQLITE}/build/Release/better_sqlite3.node`]: 'for another system' }],
])('an install whose SQLite %s says how to build it', async (_state, files) => {
  const project = makeProject(files);
  for (const path of [...WITHOUT_BUILD, 'dist', 'package.json', 'recordings', 'manifests'])
    cpSync(join(ROOT, path), project.path(path), { recursive: true });
  const args = ['dist/toolreel.js', 'replay', 'shop', '--port', '0'];
  const { stderr, code } = await launch(process.execPath, args, { cwd: project.dir }).done;
  expect(stderr).toMatch(/not built for Node.*\n.*npm rebuild better-sqlite3\n$/);
  expect(code).toBe(2);
});
