import { expect, test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, statuses } from '../support/proxy.js';

const reply = (response, status, body) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
const post = (json) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(json),
});

/** It counts its comments on from take to take, over plain HTTP and as an MCP tool. */
function tracker() {
  const comments = [];
  const add = (text) =>
    comments[comments.push({ id: comments.length + 1, text, created_at: new Date().toISOString() }) - 1];
  return startApi((request, response) => {
    const sent = request.body.length > 0 ? request.json() : undefined;
    if (request.url === '/comments') return reply(response, 201, add(sent.text));
    if (request.url !== '/mcp') return reply(response, 200, comments[request.url.split('/')[2] - 1] ?? {});
    const { name, arguments: args } = sent.params;
    const value = name === 'add_comment' ? add(args.text) : comments[args.comment_id - 1];
    const result = { content: [{ type: 'text', text: JSON.stringify(value) }] };
    reply(response, 200, { jsonrpc: '2.0', id: sent.id, result });
  });
}

async function callTool(proxy, id, name, args) {
  const { text } = await proxy.send(
    '/mcp',
    post({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } }),
  );
  expect(JSON.parse(text).id).toBe(id);
  return JSON.parse(JSON.parse(text).result.content[0].text);
}

test.each([
  [
    'HTTP',
    async (proxy, text) => JSON.parse((await proxy.send('/comments', post({ text }))).text),
    async (proxy, id) => JSON.parse((await proxy.send(`/comments/${id}`)).text),
  ],
  [
    'MCP',
    (proxy, text) => callTool(proxy, 1, 'add_comment', { text }),
    (proxy, id) => callTool(proxy, 1, 'get_comment', { comment_id: id }),
  ],
])('over %s, a session reads back its own text under its own id from an older take', async (_, add, get) => {
  const api = await tracker();
  const project = makeProject({ 'toolreel.yaml': { upstreams: { api: api.url }, ignore: ['text'] } });
  const addAndRead = (text) => async (proxy) => get(proxy, (await add(proxy, text)).id);
  await during(project, ['record'], addAndRead('Duplicate of #1'));
  const second = await during(project, ['record'], (proxy) => add(proxy, 'This one is a duplicate'));
  expect(second.stderr).toContain('1 call (0 new)');
  expect(second.stderr).not.toContain('disagrees');
  const { value, code } = await during(project, ['replay'], addAndRead('Not a duplicate'));
  expect([code, value]).toEqual([0, { ...second.value, text: 'Not a duplicate' }]);
});

test('a POST that creates is sent neither by drift nor from the recording by --reuse, though it is declared a read', async () => {
  const api = await tracker();
  const project = makeProject({
    'toolreel.yaml': { upstreams: { api: api.url }, tools: { 'POST /comments': { readOnly: true } } },
  });
  const comment = inTurn(['/comments', post({ text: 'hello' })]);
  await during(project, ['record'], comment);
  const drift = await project.run(['drift', '--yes']);
  expect(drift.stdout + drift.stderr).toContain('the recording shows it to be a write');
  expect(api.requests).toHaveLength(1);
  await during(project, ['record', '--reuse'], comment);
  expect(api.requests).toHaveLength(2);
});

test('a write on an upstream that this replay does not serve is part of the state', async () => {
  const [one, other] = [await tracker(), await tracker()];
  const project = makeProject({ 'toolreel.yaml': { upstreams: { one: one.url, other: other.url } } });
  await during(project, ['record'], async ({ urls }) => {
    await fetch(`${urls.one}/comments`, post({ text: 'hello' }));
    await fetch(`${urls.other}/comments/1`);
  });
  expect(statuses(await during(project, ['replay', '--upstream', 'other'], inTurn('/comments/1')))).toEqual([
    424,
  ]);
});
