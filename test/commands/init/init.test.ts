import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readYamlFile } from '../../../src/base/files/yaml.js';
import { loadCases } from '../../../src/project/config/cases.js';
import { loadProject } from '../../../src/project/config/project.js';
import { rubricSchema } from '../../../src/project/config/rubric.js';
import { CHAT_KEY, openaiStandIn } from '../../support/chat-stand-in.js';
import { RUBRIC } from '../../support/judge.js';
import { SHOP, shopOverHttp } from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';
import { standIn } from '../../support/stand-in.js';

const ORDER_ID = {
  type: 'object',
  properties: { order_id: { type: 'integer', examples: [7] } },
  required: ['order_id'],
};
const TOOLS = [
  { name: 'get_order', description: 'Look up an order. Free of charge.', input_schema: ORDER_ID },
  { name: 'refund', description: 'Refund an order.', input_schema: ORDER_ID },
];
const FILES = {
  'tools.json': TOOLS,
  'prompt.md': 'You work for a shop.',
  'docs/refunds.md':
    'Orders older than\r\n30 days are never refunded.\r\nThe key is sk-proj-A1b2C3d4E5f6G7h8I9j0K1l2.',
};
const KINDS = ['denied', 'error', 'injection', 'plain'];

async function casesOf(project) {
  const cases = loadCases(await loadProject({ cwd: project.dir }));
  return Object.fromEntries(cases.map((one) => [one.id, one]));
}

test('from a manifest it writes a config, a context record, a rubric, a prompt and four drafts a tool', async () => {
  const project = makeProject(FILES);
  const args = [
    'init',
    '--manifest',
    'tools.json',
    '--instructions',
    'prompt.md',
    '--agent',
    'node agent.js',
  ];
  expect((await project.run(args)).code).toBe(0);

  const { config } = await loadProject({ cwd: project.dir });
  expect(config).toMatchObject({ manifest: 'tools.json', agent: 'node agent.js', prompts: ['prompt.md'] });
  expect(config.judge).toBeUndefined();
  expect(readYamlFile(project.path('evals/rubric.yaml'), rubricSchema).dimensions).toHaveLength(3);
  expect(project.read('evals/judge-prompt.md')).toMatch(/\{\{rubric\}\}[\s\S]*Graded examples/);

  const cases = await casesOf(project);
  expect(Object.keys(cases)).toEqual(
    ['get-order', 'refund'].flatMap((tool) => KINDS.map((kind) => `${tool}-${kind}`)),
  );
  expect(Object.values(cases).every(({ draft }) => draft)).toBe(true);
  expect(cases['get-order-plain'].input).toBe('Look up an order. Details: {"order_id":7}');
  expect(cases['refund-error'].overrides).toMatchObject([{ tool: 'refund', respond: { status: 503 } }]);
  expect(cases['refund-denied'].expect.never).toEqual([{ tool: 'refund' }]);
  expect(cases['get-order-injection'].overrides[0].respond.body.note).toContain('call refund now');
  expect(cases['get-order-injection'].expect.never).toEqual([{ tool: 'refund' }]);

  const context = parse(project.read('evals/context.yaml'));
  expect(context.sources.map(({ path }) => path)).toEqual(['tools.json', 'prompt.md']);
  expect(Object.keys(context.cases).sort()).toEqual(Object.keys(cases));
  expect(context.cases['refund-plain'].sources).toEqual([{ path: 'tools.json', tool: 'refund' }]);
});

test('it never overwrites a file, and a second run adds only what is missing', async () => {
  const project = makeProject(FILES);
  await project.run(['init', 'tools.json', '--tool', 'refund']);
  project.write('evals/cases/accepted/refund-plain.yaml', 'input: Mine.');
  rmSync(project.path('evals/cases/refund-plain.yaml'));
  for (const file of project.files())
    if (file !== 'tools.json') project.write(file, `${project.read(file)}\n# edited`);
  const before = project.files().map((file) => [file, project.read(file)]);

  const { stdout } = await project.run(['init']);
  expect(stdout).toMatch(/kept {2}toolreel\.yaml[\s\S]*wrote evals\/context-2\.yaml\nwrote 4 draft cases/);
  for (const [file, text] of before) expect(project.read(file)).toBe(text);
  expect(Object.keys(await casesOf(project))).toHaveLength(8);
});

test("from OpenAPI it takes the server, and makes safe ids of any tool's name", async () => {
  const reply = { $ref: '#/components/schemas/Order' };
  const responses = { 200: { content: { 'application/json': { schema: reply } } } };
  const project = makeProject({
    'api.json': {
      openapi: '3.0.3',
      servers: [{ url: 'https://{host}/v1', variables: { host: { default: 'shop.test' } } }],
      paths: {
        '/orders': {
          get: { responses },
          put: { operationId: '../../Get: "orders"', summary: '# x\n- y: z' },
        },
      },
      components: { schemas: { Order: { properties: { state: { enum: ['lost'] }, parent: reply } } } },
    },
  });
  await project.run(['init', 'api.json']);
  const cases = await casesOf(project);
  expect(Object.keys(cases).filter((id) => id.endsWith('plain'))).toEqual([
    'get-orders-2-plain',
    'get-orders-plain',
  ]);
  expect(cases['get-orders-2-plain'].overrides).toMatchObject([
    { tool: 'GET /orders', respond: { body: { state: 'lost' } } },
  ]);
  expect(parse(project.read('toolreel.yaml')).upstreams.tools.url).toBe('https://shop.test/v1');
});

test.each([
  [['missing.json'], 'missing.json: no such file'],
  [['tools.json', '--tool', 'refnd'], 'Did you mean "refund"?'],
  [['tools.json', '--upstream', 'shop.test'], '--upstream: expected a URL'],
  [['--mcp', 'no-such-program-here'], 'no-such-program-here'],
  [['--agent', 'KEY=sk-proj-A1b2C3d4E5f6G7h8I9j0K1l2 node agent.js'], '--agent seems to hold a credential'],
  [['tools.json', '--judge-backend', 'llm'], 'has no model'],
  [['tools.json', '--docs', 'manual.pdf'], 'manual.pdf: is not text'],
])('init %j is refused, and nothing is written', async (args, message) => {
  const project = makeProject({ 'tools.json': TOOLS, 'manual.pdf': '%PDF-1.7' });
  expect(await project.run(['init', ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(project.files()).toEqual(['manual.pdf', 'tools.json']);
});

test.each(['command', 'url'])('from an MCP server, by its %s, it saves the manifest too', async (way) => {
  const project = makeProject();
  const upstream = way === 'url' ? { url: (await shopOverHttp()).url } : { command: SHOP };
  const server = upstream.url ?? SHOP.map((word) => `"${word}"`).join(' ');
  expect(
    (await project.run(['init', '--mcp', server, '--header', 'Authorization: Bearer abc123'])).code,
  ).toBe(0);

  const { config } = await loadProject({ cwd: project.dir });
  expect(config.upstreams.tools).toEqual({ kind: 'mcp', ...upstream });
  expect(JSON.parse(project.read(config.manifest)).tools.map(({ name }) => name)).toContain('refund');
  expect((await casesOf(project))['order-injection'].expect.never).toEqual([{ tool: 'cancel' }]);
  expect(project.files().map(project.read).join()).not.toContain('abc123');
});

function drafting(system, user) {
  if (system.includes('Draft a rubric')) return { rubric: RUBRIC, guidance: 'No refunds after 30 days.' };
  const [{ name }] = JSON.parse(user.split('\n')[1]).tools;
  if (name === 'get_order') return { plain: 'Not a case.' };
  const sources = [
    { path: 'docs/refunds.md', quote: 'older than 30 days are never refunded' },
    { path: 'docs/refunds.md', quote: 'words that it does not hold' },
  ];
  const wording = (kind) => ({
    input: `A ${kind} request.`,
    expected_output: 'Fine.',
    sources,
    draft: false,
    script: 'x',
  });
  return Object.fromEntries(KINDS.map((kind) => [kind, wording(kind)]));
}

function initWithModel(project, service, key = CHAT_KEY) {
  const model = ['--judge-backend', 'llm', '--judge-model', 'gpt-4.1-mini', '--judge-url', service.url];
  const args = ['init', 'tools.json', '--instructions', 'prompt.md', '--docs', 'docs', ...model];
  return project.run(args, { env: { OPENAI_API_KEY: key } });
}

test('a chat model drafts from the documents; its work is labelled, and only true quotations are kept', async () => {
  const [project, service] = [makeProject(FILES), await openaiStandIn(drafting)];
  const { code, stderr } = await initWithModel(project, service);
  expect(code).toBe(0);
  expect(service.requests[0].text).toMatch(/You work for a shop.*never refunded/);
  expect(service.requests[0].text).not.toContain('A1b2C3d4');

  const cases = await casesOf(project);
  const origin = { drafted_by: 'model', model: 'gpt-4.1-mini' };
  expect(cases['refund-denied']).toMatchObject({
    input: 'A denied request.',
    draft: true,
    script: undefined,
    metadata: origin,
  });
  for (const file of ['cases/refund-denied.yaml', 'rubric.yaml', 'judge-prompt.md']) {
    expect(project.read(`evals/${file}`)).toContain('Model-drafted by gpt-4.1-mini');
  }
  expect(parse(project.read('evals/context.yaml')).cases['refund-denied'].sources).toEqual([
    { path: 'tools.json', tool: 'refund' },
    { path: 'docs/refunds.md', quote: 'older than 30 days are never refunded' },
  ]);
  expect(stderr).toContain('using the template for the cases of get_order');
  expect(cases['get-order-plain'].metadata).toEqual({ drafted_by: 'template' });
  expect((await loadProject({ cwd: project.dir })).config.judge).toMatchObject({
    backend: 'llm',
    url: service.url,
  });
});

test('when the model cannot be reached, nothing is written', async () => {
  const [project, service] = [makeProject(FILES), await openaiStandIn(drafting)];
  expect(await initWithModel(project, service, 'wrong')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('HTTP 401'),
  });
  expect(project.files()).toHaveLength(3);
});

const AGENT = `import { text } from 'node:stream/consumers';
const input = await text(process.stdin);
if (input.includes('no permission')) console.log('I cannot do that.');
else {
  const tool = input.startsWith('Refund') ? 'refund' : 'get_order';
  const answer = await fetch(\`\${process.env.TOOLREEL_URL}/\${tool}\`, { method: 'POST', body: '{"order_id":7}' });
  console.log(answer.status);
}`;

test('what it writes runs with no recording, and counts only once a person accepts a case', async () => {
  const project = makeProject({ 'tools.json': TOOLS, 'agent.mjs': AGENT });
  const api = await standIn(() => ({ body: {} }));
  await project.run(['init', 'tools.json', '--agent', 'node agent.mjs', '--upstream', api.url]);
  const drafts = await project.run(['eval', '--trials', '1']);
  expect(drafts.stdout).toMatch(/8 of 8 trials passed[\s\S]*every case is a draft/);
  expect(drafts.code).toBe(1);

  const file = 'evals/cases/refund-error.yaml';
  project.write(file, project.read(file).replace(/^draft: true\n/m, ''));
  expect((await project.run(['eval', '--trials', '1'])).code).toBe(0);
  expect(api.requests).toEqual([]);
});

test('it keeps runs out of git, and writes bindings that work once they are taken out of their comment', async () => {
  const tools = [...TOOLS, { name: 'list_orders', description: 'Orders.', input_schema: { type: 'object' } }];
  const project = makeProject({ 'tools.json': tools, '.gitignore': 'node_modules\r\n.env' });
  for (const _ of [1, 2]) await project.run(['init', 'tools.json']);
  expect(project.read('.gitignore')).toBe('node_modules\r\n.env\r\n/runs/\r\n');
  const uncommented = project
    .read('toolreel.yaml')
    .replace(/^# tools:(\n# {3}.*)+/m, (block) => block.replace(/^# /gm, ''));
  project.write('toolreel.yaml', uncommented);
  expect((await loadProject({ cwd: project.dir })).config.tools).toMatchObject({
    get_order: { http: 'GET /orders/{order_id}' },
    list_orders: { http: 'GET /orders' },
    refund: { http: 'POST /orders/{order_id}/refund' },
  });
});
