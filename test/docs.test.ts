import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, ROOT } from './support/project.js';

test('the reference matches the commands and the config', async () => {
  const check = launch(process.execPath, ['--import', 'tsx', 'scripts/reference.ts', '--check'], {
    cwd: ROOT,
  });
  expect(await check.done).toMatchObject({ code: 0, stderr: '' });
});

test('every link between the pages leads to a file and a heading', () => {
  const pages = [
    'README.md',
    'CHANGELOG.md',
    ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
  ];
  const anchorsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .trim()
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) => {
      const links = [
        ...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g),
      ];
      return links.flatMap(([link, path, anchor]) => {
        const file = join(ROOT, path ? join(dirname(page), path) : page);
        return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor)) ? [] : [`${page}: ${link}`];
      });
    });
  expect(broken).toEqual([]);
});
