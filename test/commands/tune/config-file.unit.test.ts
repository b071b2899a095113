import { lstatSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { editConfigFile, editedConfigText } from '../../../src/commands/tune/config-file.js';
import { makeProject } from '../../support/project.js';

const IGNORE = { path: ['tools', 'refund', 'ignore'], value: ['note'] };
const ISOLATE = { path: ['upstreams', 'chat', 'isolated'], value: true };

test.each([
  ['an empty file', '', 'tools:\n  refund:\n    ignore: [note]\n'],
  ['only a comment', '# mine', '# mine\ntools:\n  refund:\n    ignore: [note]\n'],
  [
    'no tools',
    'trials:   3 # enough\n\n# end\n',
    'trials:   3 # enough\ntools:\n  refund:\n    ignore: [note]\n\n# end\n',
  ],
  [
    'a block of text last',
    'agent: |\n  node a.js\n',
    'agent: |\n  node a.js\ntools:\n  refund:\n    ignore: [note]\n',
  ],
  [
    'empty tools',
    'tools: # later\ntrials: 3\n',
    'tools: # later\n  refund:\n    ignore: [note]\ntrials: 3\n',
  ],
  [
    'another tool',
    'tools:\n    get: {price: 1} # cheap\n\n# why\ntrials: 3\n',
    'tools:\n    get: {price: 1} # cheap\n    refund:\n      ignore: [note]\n\n# why\ntrials: 3\n',
  ],
  [
    'the tool in brackets',
    'tools:\n  refund: { price: 2 }\n',
    'tools:\n  refund: { price: 2, ignore: [note] }\n',
  ],
  ['empty brackets', 'tools: {}\n', 'tools: { refund: { ignore: [note] } }\n'],
  ['a list in brackets', 'tools: { refund: { ignore: [ts] } }', 'tools: { refund: { ignore: [ts, note] } }'],
  [
    'a list in lines',
    'tools:\n  refund:\n    ignore:\n    - ts # clock\n',
    'tools:\n  refund:\n    ignore:\n    - ts # clock\n    - note\n',
  ],
  [
    'one name for a list',
    'tools:\n  refund:\n    ignore: ts # clock\n',
    'tools:\n  refund:\n    ignore: [ts, note] # clock\n',
  ],
  ['the setting already', 'tools:\n  refund: {ignore: [note]}\n', 'tools:\n  refund: {ignore: [note]}\n'],
  [
    'CRLF',
    '# a\r\ntools:\r\n  refund:\r\n    price: 2\r\n',
    '# a\r\ntools:\r\n  refund:\r\n    price: 2\r\n    ignore: [note]\r\n',
  ],
])('a config with %s gets the setting, and keeps every other byte', (_what, before, after) => {
  expect(editedConfigText(before, [IGNORE])).toBe(after);
});

test.each([
  'tools:\n  refund: &same { ignore: [ts] }\n  cancel: *same\n',
  'tools:\n  cancel: &same { ignore: [ts] }\n  refund: *same\n',
  'tools:\n  cancel: &same { ignore: [ts] }\n  refund:\n    <<: *same\n',
])('what an anchor shares changes for one tool only: %j', (before) => {
  expect(parse(editedConfigText(before, [IGNORE]), { merge: true }).tools).toEqual({
    refund: { ignore: ['ts', 'note'] },
    cancel: { ignore: ['ts'] },
  });
});

test('an upstream that is only a URL keeps it', () => {
  expect(editedConfigText('upstreams:\n  chat: https://chat.example # ours\n', [ISOLATE])).toBe(
    'upstreams:\n  chat: { url: "https://chat.example", isolated: true } # ours\n',
  );
});

test('JSON stays JSON', () => {
  const before = {
    upstreams: { chat: 'https://chat.example' },
    tools: { refund: { ignore: ['ts'] } },
    trials: 3,
  };
  const after = {
    upstreams: { chat: { url: 'https://chat.example', isolated: true } },
    tools: { refund: { ignore: ['ts', 'note'] } },
    trials: 3,
  };
  expect(editedConfigText(JSON.stringify(before, null, 4), [IGNORE, ISOLATE])).toBe(
    JSON.stringify(after, null, 4),
  );
});

test('a name from the traffic stays a name', () => {
  const names = ['a: b # c', '*x', 'true', '7', '__proto__', 'line\nbreak'];
  const edits = names.map((name) => ({ path: ['tools', `POST /${name}`, 'ignore'], value: [name] }));
  expect(Object.values(parse(editedConfigText('', edits)).tools).flatMap(({ ignore }) => ignore)).toEqual(
    names,
  );
});

test.each(['utf8', 'utf16le'])(
  'a file in %s keeps its byte order mark, and a link to it stays one',
  (encoding) => {
    const project = makeProject({ 'real.yaml': Buffer.from('\ufeff# é\ntools: {}\n', encoding) });
    symlinkSync('real.yaml', project.path('link.yaml'));
    editConfigFile(project.path('link.yaml'), [IGNORE]);
    expect(readFileSync(project.path('real.yaml'), encoding)).toBe(
      '\ufeff# é\ntools: { refund: { ignore: [note] } }\n',
    );
    expect(lstatSync(project.path('link.yaml')).isSymbolicLink()).toBe(true);
  },
);
