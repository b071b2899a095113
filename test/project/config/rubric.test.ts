import { expect, test } from 'vitest';
import { readYamlFile } from '../../../src/base/files/yaml.js';
import { rubricSchema } from '../../../src/project/config/rubric.js';
import { makeProject } from '../../support/project.js';

const RUBRIC = `dimensions:
  - { name: accuracy, weight: 0.7, scale: 3, levels: [Wrong, Mixed, Right] }
  - { name: clarity, weight: 0.3, scale: 2, levels: { 1: Confusing, 2: Plain } }
pass_threshold: 0.7
questions:
  - { name: invented, ask: Is a claim unsupported?, want: no }
`;

const read = (text) => readYamlFile(makeProject({ 'rubric.yaml': text }).path('rubric.yaml'), rubricSchema);

test.each([
  ['levels as a map', RUBRIC.replace('[Wrong, Mixed, Right]', '{ 3: Right, 1: Wrong, "2": Mixed }')],
  ['false for no', RUBRIC.replace('want: no', 'want: false')],
  ['another case', RUBRIC.replace('want: no', 'want: [No]')],
  ['UTF-16 and CRLF', Buffer.from(`\ufeff${RUBRIC.replaceAll('\n', '\r\n')}`, 'utf16le')],
])('a rubric with %s reads the same', (_, text) => {
  expect(read(text)).toEqual(read(RUBRIC));
});

test.each([
  ['weight: 0.3', 'weight: 0.2', ':1:1: dimensions: the weights must sum to 1, and these sum to 0.9'],
  ['weight: 0.7', 'weight: 70', ':2:23: dimensions[0].weight: a weight is a share of 1'],
  ['pass_threshold: 0.7', 'pass_threshold: 3.5', ':4:1: pass_threshold: expected a share from 0 to 1'],
  ['pass_threshold: 0.7', '', 'pass_threshold: give the score that passes'],
  ['pass_threshold', 'passThreshold', 'Did you mean "pass_threshold"?'],
  ['name: invented', 'name: clarity', '"clarity" is used twice'],
  ['scale: 3', 'scale: 5', 'describe at least levels 1 and 5'],
  ['scale: 3', 'scale: 2', 'level 3 is beyond the scale of 2'],
  ['1: Confusing', '0: Confusing', 'levels are numbered from 1'],
  ['want: no', 'want: never', '"never" is not one of yes, no'],
  [', want: no', '', 'questions[0].want'],
  ['want: no', 'want: no, pass_at: 0.1', 'fail_at must be below pass_at'],
  [RUBRIC, '', 'a rubric needs a dimension or a question'],
])('%j written as %j is refused', (good, bad, message) => {
  expect(() => read(RUBRIC.replace(good, bad))).toThrow(message);
});
