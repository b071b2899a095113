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

test('the code of each recipe is the file that the frameworks are tested with', () => {
  const page = readFileSync(join(ROOT, 'docs/frameworks.md'), 'utf8');
  const recipes = page.slice(page.indexOf('\n## '));
  const quoted = [...recipes.matchAll(/\]\(\.\.\/(\S+)\)\n\n```\w+\n(.*?)```/gs)];
  expect(quoted).toHaveLength(recipes.match(/^```\w/gm).length);
  for (const [, file, code] of quoted) expect(code, file).toBe(readFileSync(join(ROOT, file), 'utf8'));
});
