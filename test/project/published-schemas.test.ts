import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { caseFileSchema } from '../../src/project/config/case.js';
import { configSchema } from '../../src/project/config/project.js';
import { rubricSchema } from '../../src/project/config/rubric.js';
import { makeProject, ROOT } from '../support/project.js';
import { inTurn, recorded, trajectory } from '../support/proxy.js';

const ZOD = { config: configSchema, case: caseFileSchema, rubric: rubricSchema };
const published = (name) => JSON.parse(readFileSync(join(ROOT, `schemas/${name}.json`), 'utf8'));
const ajv = new Ajv({ allowUnionTypes: true, validateFormats: false });
for (const name of [...Object.keys(ZOD), 'trajectory']) ajv.addSchema(published(name), name);
const faults = (name, value) => (ajv.validate(name, value) ? '' : ajv.errorsText());

test.each([
  ['config', /toolreel[\w.]*\.yaml$/],
  ['case', /cases.[\w-]+\.yaml$/],
])('every %s among the examples is valid', (name, pattern) => {
  const files = readdirSync(join(ROOT, 'examples'), { recursive: true }).filter((file) => pattern.test(file));
  expect(files.length).toBeGreaterThan(1);
  for (const file of files)
    expect(faults(name, parse(readFileSync(join(ROOT, 'examples', file), 'utf8'))), file).toBe('');
});

test.each([
  ['config', 'upstreams: { shop: "https://shop.example", docs: { command: [npx, server, 8080] } }', true],
  ['config', '{ policy: { tool: a, decision: deny }, ignore: id, intercept: yes }', true],
  ['config', '{ tools: { a: null }, redact: null, judge: null, policy: null }', true],
  ['config', 'subjects: { a: python a.py, b: [node, b.js], c: { command: c, env: { N: 1 } } }', true],
  ['config', 'upstream: {}', false],
  ['config', 'tools: { a: { readonly: true } }', false],
  ['config', 'policy: { tool: a, decision: refuse }', false],
  ['config', 'policy: [{ tool: a }]', false],
  ['config', 'judge: { parameters: 3 }', false],
  [
    'case',
    '{ input: hi, approve: true, tags: 7, expect: { calls: [a, { tool: b, times: 2 }], never: c } }',
    true,
  ],
  ['case', '{ turns: [a, b], recording: shop, checks: make test, reviewBy: 2027-03-31, expect: null }', true],
  ['case', '{ input: hi, expect: { calls: [{ tool: a, arg: {} }] } }', false],
  ['case', '{ input: hi, expect: { othercalls: none } }', false],
  [
    'rubric',
    '{ pass_threshold: 0.5, version: 2, dimensions: { name: a, weight: 1, scale: 2, levels: [b, c] } }',
    true,
  ],
  [
    'rubric',
    'questions: [{ name: a, ask: b, want: false }, { name: c, ask: d, choices: [e, f], want: e }]',
    true,
  ],
  ['rubric', 'questions: [{ name: a, ask: b, want: no, passAt: 0.9 }]', false],
])('the %s schema and the command agree on %s', (name, text, isValid) => {
  expect([ajv.validate(name, parse(text)), ZOD[name].safeParse(parse(text)).success]).toEqual([
    isValid,
    isValid,
  ]);
});

function undescribed(schema, path) {
  if (typeof schema !== 'object' || schema === null) return [];
  const own = Object.entries(schema.properties ?? {}).filter(([, { description }]) => !description);
  const below = Object.entries(schema).flatMap(([key, part]) => undescribed(part, `${path}/${key}`));
  return [...own.map(([key]) => `${path}/${key}`), ...below];
}

test.each(Object.keys(ZOD))('every key of a %s has a description', (name) => {
  expect(undescribed(published(name), name)).toEqual([]);
});

test('the lines of a real trajectory are valid, and a misspelt one is not', async () => {
  const { project, replay } = await recorded(() => ({ id: 7 }), inTurn('/orders/7'));
  await replay(inTurn('/orders/7', ['/orders/8', { json: { a: 1 } }]));
  const [hit, miss] = await trajectory(project);
  expect([faults('trajectory', hit), faults('trajectory', miss)]).toEqual(['', '']);
  expect(faults('trajectory', { ...hit, outcom: 'live' })).toContain('additional properties');
});

test('init points each file to its schema where the project has Toolreel, and the files are valid', async () => {
  const tools = {
    'tools.json': [{ name: 'refund', description: 'Refund.', input_schema: { type: 'object' } }],
  };
  const installed = Object.keys(ZOD).map((name) => [
    `node_modules/toolreel/schemas/${name}.json`,
    published(name),
  ]);
  const [project, bare] = [makeProject({ ...tools, ...Object.fromEntries(installed) }), makeProject(tools)];
  await Promise.all([project, bare].map(({ run }) => run(['init', '--manifest', 'tools.json'])));
  expect(bare.read('toolreel.yaml')).not.toContain('$schema');

  const files = ['toolreel.yaml', 'evals/rubric.yaml', ...project.files('evals/cases')];
  expect(files).toHaveLength(6);
  for (const file of files) {
    const [, path, name] = /^# yaml-language-server: \$schema=(.*\/(\w+)\.json)\n/.exec(project.read(file));
    expect(existsSync(project.path(join(dirname(file), path))), file).toBe(true);
    expect(faults(name, parse(project.read(file))), file).toBe('');
  }
});
