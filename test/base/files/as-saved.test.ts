import { expect, test } from 'vitest';
import { loadProject } from '../../../src/project/config/project.js';
import { makeProject } from '../../support/project.js';

const CONFIG =
  '# The rules\ntrials: 3\npolicy:\n  - { tool: refund, args: { note: café }, decision: deny }\n';
const read = async (content) =>
  (await loadProject({ cwd: makeProject({ 'toolreel.yaml': content }).dir })).config;

test.each([
  ['CR line ends', CONFIG.replaceAll('\n', '\r')],
  ['CRLF and a byte order mark', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${CONFIG}`, 'utf16le')],
  ['a number in quotes', CONFIG.replace('3', '"3"')],
])('a config with %s reads as a clean one', async (_, content) => {
  expect(await read(content)).toMatchObject({
    trials: 3,
    policy: [{ args: { note: 'café' }, decision: 'deny' }],
  });
});

test.each([
  ['Windows-1252', Buffer.from(CONFIG, 'latin1'), 'toolreel.yaml:4: is not UTF-8'],
  ['a code fence', `\`\`\`yaml\n${CONFIG}\`\`\`\n`, 'toolreel.yaml:1:1: a Markdown code fence'],
  [
    'a no-break space after a key',
    CONFIG.replace('note: ', 'note:\u00a0'),
    'toolreel.yaml:4:34: a no-break space',
  ],
  [
    'a no-break space as indentation',
    CONFIG.replace('trials', '\u00a0trials'),
    'toolreel.yaml:2:1: a no-break space',
  ],
])('a config with %s is refused with the cause and the place', async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
