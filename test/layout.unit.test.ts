import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = resolve(import.meta.dirname, '../src');

/** Each group may import these, and whatever they may. */
const MAY_IMPORT = {
  base: [],
  project: ['base'],
  traffic: ['project'],
  proxy: ['traffic'],
  evaluation: ['traffic'],
  runner: ['proxy', 'evaluation'],
  commands: ['runner'],
};

/** All that pure code may load from outside the project, directly or not. None of it reaches a disk or a network. */
const PURE_MODULES = [
  '@bufbuild/protobuf/wire',
  ...['buffer', 'crypto', 'path', 'querystring', 'string_decoder', 'timers/promises', 'util', 'v8', 'vm'].map(
    (name) => `node:${name}`,
  ),
  'node:zlib',
  '@remix-run/multipart-parser',
  'escape-string-regexp',
  'eventsource-parser',
  'fastest-levenshtein',
  'graphql',
  'jsonc-parser',
  'jstat',
  'stemmer',
  'lossless-json',
  'microdiff',
  'zod',
];

const IMPORT = /^(?:import|export)( type)?\s(?:[^;']*?\sfrom )?'([^']+)'|\bimport\('([^']+)'\)/gm;

const files = readdirSync(SOURCE, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
const texts = new Map(files.map((file) => [file, readFileSync(join(SOURCE, file), 'utf8')]));

function importsOf(file) {
  return [...texts.get(file).matchAll(IMPORT)].map(([, typeOnly, named, loaded]) => {
    const name = named ?? loaded;
    const stem = relative(SOURCE, join(SOURCE, dirname(file), name)).replace(/\.js$/, '');
    const own = name.startsWith('.') && [`${stem}.ts`, `${stem}.tsx`].find((one) => texts.has(one));
    return { name: own || name, isOwn: Boolean(own), typeOnly: Boolean(typeOnly) };
  });
}
const imports = new Map(files.map((file) => [file, importsOf(file)]));

/** Everything that running these files loads, each with the chain that leads to it. */
function loadedBy(starts) {
  const chains = new Map(starts.map((file) => [file, file]));
  for (const [file, chain] of chains) {
    for (const { name, typeOnly } of imports.get(file) ?? [])
      if (!typeOnly && !chains.has(name)) chains.set(name, `${chain} > ${name}`);
  }
  return chains;
}

const under = (...folders) => files.filter((file) => folders.some((folder) => file.startsWith(folder)));
const groupOf = (file) => file.split('/')[0];
const reachOf = (group) => [group, ...MAY_IMPORT[group].flatMap(reachOf)];

test('the source has seven groups, and each imports only those below it', () => {
  expect(readdirSync(SOURCE).sort()).toEqual(Object.keys(MAY_IMPORT).sort());
  const backwards = files.flatMap((file) =>
    imports
      .get(file)
      .filter(({ name, isOwn }) => isOwn && !reachOf(groupOf(file)).includes(groupOf(name)))
      .map(({ name }) => `${file} > ${name}`),
  );
  expect(backwards).toEqual([]);
});

test.each(['traffic/replay/', 'traffic/advice/', 'project/rules/', 'evaluation/gate/'])(
  '%s loads only pure modules',
  (folder) => {
    const outside = [...loadedBy(under(folder))].filter(([name]) => !texts.has(name));
    expect(outside.filter(([name]) => !PURE_MODULES.includes(name)).map(([, chain]) => chain)).toEqual([]);
  },
);

test('no source but the live one can reach a live API or the journal', () => {
  const offline = under('proxy/sources/', 'proxy/mcp/replay.ts').filter((file) => !file.endsWith('/live.ts'));
  const reached = [...loadedBy(offline)].filter(([name]) =>
    /\/(live|journal)\/|^(undici|node:(https?|net|tls|child_process))$/.test(name),
  );
  expect(reached.map(([, chain]) => chain)).toEqual([]);
});

test('no files load each other in a circle', () => {
  const loadsAtOnce = (file) => imports.get(file).filter(({ isOwn, typeOnly }) => isOwn && !typeOnly);
  const circles = files.flatMap(
    (file) => loadedBy(loadsAtOnce(file).map(({ name }) => name)).get(file) ?? [],
  );
  expect(circles).toEqual([]);
});

test('an exported name has one meaning', () => {
  // The library spells out its public types, so that they need none of the packages behind them.
  const own = files.filter((file) => file !== 'commands/library/types.ts');
  const exported = own.flatMap((file) =>
    [
      ...texts.get(file).matchAll(/^export (?:async )?(?:function\*?|const|class|type|interface) (\w+)/gm),
    ].map(([, name]) => name),
  );
  expect(exported.filter((name, at) => exported.indexOf(name) !== at)).toEqual([]);
});
