import { expect, test, vi } from 'vitest';
import { startApi } from '../../support/api.js';
import { connect, EVERYTHING, SHOP, shopOverHttp, using } from '../../support/mcp.js';
import { makeProject } from '../../support/project.js';
import { during, filesHolding, inTurn, serve, texts, trajectory } from '../../support/proxy.js';

const DECLINE = { elicited: { action: 'decline' } };
const projectWith = (command, config = {}) =>
  makeProject({ 'toolreel.yaml': { upstreams: { shop: { command } }, ...config } });
const run = (project, mode, kind, act, options = {}) =>
  during(project, [mode].flat(), ({ url }) => using(kind, url, act, options), { env: options.env });
const toolCalls = async (project) => (await trajectory(project)).filter(({ kind }) => kind === 'tool');
const listed = (act) => async (connected) => {
  await connected.client.listTools();
  return act(connected);
};

const ACCEPT_BOTH = { accept: 'application/json, text/event-stream' };
const post = (proxy, message, headers = {}) =>
  proxy.send('', {
    json: Array.isArray(message) ? message : { jsonrpc: '2.0', ...message },
    headers: { ...ACCEPT_BOTH, ...headers },
  });
const toolCall = (id, name, args, extra = {}) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name, arguments: args, ...extra },
});
const events = ({ text }) => [...text.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data));

test('a miss is a tool error that still fails the process, and the server is never started', async () => {
  const project = projectWith(SHOP);
  const env = { SHOP_STARTS: project.path('starts') };
  await run(
    project,
    'record',
    'v1',
    listed(({ call }) => call('order', { id: 7 })),
    { env },
  );
  const { value, code, stderr } = await run(project, 'replay', 'v1', ({ call }) => call('order', { id: 8 }), {
    env,
  });
  expect(value).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('no recorded answer') }],
  });
  expect(code).toBe(1);
  expect(stderr).toContain('differs at body.id: recorded 7, sent 8');
  expect(stderr).toContain('only "toolreel drift" can verify');
  expect(stderr).not.toContain('unpinned');
  expect(project.read('starts')).toBe('started\n');
  expect(filesHolding(project, ['mcp-shop', 'SHOP_STARTS'])).toEqual(['toolreel.yaml: mcp-shop']);
});

test('tools/list gives the effects and defaults, and a write that reports an error counts', async () => {
  const project = projectWith(SHOP);
  const first = await run(
    project,
    'record',
    'v1',
    listed(async ({ call }) => {
      await call('refund', { id: 99 });
      await call('order', { id: 7 });
      await call('refund', { id: 7 });
      await call('order', { id: 7 });
    }),
  );
  expect(first.stderr).toMatch(/reads: order\n\s+writes: refund/);
  expect((await toolCalls(project)).map(({ effect }) => effect)).toEqual(['write', 'read', 'write', 'read']);

  const { value, code } = await run(project, 'replay', 'v2', async ({ client, call, text }) => [
    (await call('refund', { id: 99 })).isError,
    await text('order', { id: 7, detail: 'short' }),
    await text('order', { id: 7 }),
    await text('refund', { id: 7 }),
    (await client.listTools()).tools.length,
    await text('order', { id: 7 }),
  ]);
  const [lost, refunded] = ['lost', 'refunded'].map((status) => JSON.stringify({ id: 7, status }));
  expect([code, value]).toEqual([0, [true, lost, lost, '{"refunded":7}', 4, refunded]]);
  expect((await toolCalls(project))[1].result).toEqual({ content: [{ type: 'text', text: lost }] });
});

test('a take under another tools/list does not join the recording', async () => {
  const project = projectWith(SHOP);
  const act = listed(({ call }) => call('order', { id: 7 }));
  const reworded = { env: { SHOP_WORDING: 'Finds an order' } };
  await run(project, 'record', 'v1', act);
  const { code, stderr } = await run(project, 'record', 'v1', act, reworded);
  expect(code).toBe(1);
  expect(stderr).toMatch(/tools\/list has changed.*\n.*order.*description/);
  expect(project.files('recordings/default/takes')).toHaveLength(1);
  expect((await run(project, ['record', '--fresh'], 'v1', act, reworded)).code).toBe(0);
});

test.each(['v1', 'modern'])(
  "a declined elicitation never gets the accepted one's result (%s)",
  async (kind) => {
    const project = projectWith(SHOP);
    const act = listed(async ({ text }) => [await text('cancel', { id: 7 }), await text('order', { id: 7 })]);
    const accepted = await run(project, 'record', kind, act);
    expect(accepted.value).toEqual(['{"cancelled":true}', '{"id":7,"status":"cancelled"}']);
    expect((await toolCalls(project)).map(({ tool }) => tool)).toEqual(['cancel', 'order']);

    const missed = await run(project, 'replay', kind, act, DECLINE);
    expect(missed.code).toBe(1);
    expect(missed.value).toEqual([
      expect.stringContaining('no recorded answer'),
      expect.stringContaining('no recorded answer'),
    ]);

    const declined = await run(project, 'record', kind, act, DECLINE);
    expect(declined.value).toEqual(['{"cancelled":false}', '{"id":7,"status":"lost"}']);
    expect(await run(project, 'replay', kind, act)).toMatchObject({ code: 0, value: accepted.value });
    expect(await run(project, 'replay', kind, act, DECLINE)).toMatchObject({
      code: 0,
      value: declined.value,
    });
    expect((await toolCalls(project)).map(({ tool }) => tool)).toEqual(['cancel', 'order']);
  },
);

test('other roots than were recorded are a miss, although no call asked for them', async () => {
  const project = projectWith(EVERYTHING);
  const answered = ({ heard }) =>
    vi.waitFor(() => expect(JSON.stringify(heard)).toContain('Roots updated'), 10_000);
  await run(project, 'record', 'v1', answered);
  expect((await run(project, 'replay', 'v1', answered)).code).toBe(0);
  const other = await during(project, ['replay'], async (proxy) => {
    await connect('v1', proxy.url, { roots: [{ uri: 'file:///other' }] });
    await proxy.waitFor(/unrecorded: answer/);
  });
  expect(other.code).toBe(1);
  project.write('toolreel.yaml', {
    upstreams: { shop: { command: EVERYTHING, ignore: 'clientAnswer.roots' } },
  });
  expect((await run(project, 'replay', 'v1', answered, { roots: [] })).code).toBe(0);
});

test('a denied call never reaches the server, not even inside a batch', async () => {
  const project = projectWith(SHOP, {
    policy: [
      { tool: 'order', decision: 'allow' },
      { decision: 'deny' },
      { tool: 'refund', decision: 'deny' },
    ],
  });
  const { value } = await during(project, ['record'], (proxy) =>
    using('v1', proxy.url, async ({ call, text }) => ({
      single: await call('refund', { id: 7 }),
      batch: JSON.parse(
        (await post(proxy, [toolCall(1, 'order', { id: 7 }), toolCall(2, 'refund', { id: 7 })])).text,
      ),
      after: await text('order', { id: 7 }),
    })),
  );
  expect(value.single).toEqual({
    isError: true,
    content: [{ type: 'text', text: 'The call to refund is not allowed.' }],
  });
  expect(value.batch).toMatchObject([
    { id: 1, result: { isError: true } },
    { id: 2, result: { isError: true } },
  ]);
  expect(value.after).toContain('lost');
});

test.each(['1234', 'pïn 1234'])('a redacted argument is redacted in its header too (%s)', async (pin) => {
  const server = await shopOverHttp();
  const project = makeProject({
    'toolreel.yaml': { upstreams: { shop: server.url }, redact: { fields: ['pin'] } },
  });
  const act = listed(({ text }) => text('unlock', { pin }));
  expect((await run(project, 'record', 'modern', act)).value).toBe('"open"');
  const [{ request }] = await toolCalls(project);
  expect(request.headers['mcp-param-code']).toBe('TOOLREEL_REDACTED_pin_1');
  expect(filesHolding(project, [`"${pin}"`, Buffer.from(pin).toString('base64')])).toEqual([]);
  expect(await run(project, 'replay', 'modern', act)).toMatchObject({ code: 0, value: '"open"' });
  expect((await toolCalls(project))[0].request.headers['mcp-param-code']).toBe('TOOLREEL_REDACTED_pin_1');
});

/** A legacy server whose streams never end. */
const endlessServer = () =>
  startApi(({ method, json }, response) => {
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'mcp-session-id': 'session-of-the-server',
    });
    if (method === 'GET') return void response.write(': open\n\n');
    const { id, params } = json();
    const progress = {
      method: 'notifications/progress',
      params: { progressToken: params._meta?.progressToken, progress: 1 },
    };
    for (const message of [progress, { id, result: { content: [], n: 'BIG' } }])
      response.write(
        `id: e1\ndata: ${JSON.stringify({ jsonrpc: '2.0', ...message }).replace('"BIG"', '9007199254740993')}\n\n`,
      );
  });

test('a GET stream that never ends holds up neither a call nor the shutdown', async () => {
  const [api, project] = [await endlessServer(), makeProject()];
  const act = async (proxy) => {
    const stream = await fetch(proxy.url, {
      headers: { accept: 'text/event-stream', 'mcp-protocol-version': '2025-11-25' },
    });
    return [stream.status, (await post(proxy, toolCall(1, 'get_x', {}))).text];
  };
  for (const args of [['record', '--upstream', api.url], ['replay']])
    expect(await during(project, args, act)).toMatchObject({
      code: 0,
      value: [200, expect.stringContaining('"n":9007199254740993')],
    });
  expect(project.read(project.files('recordings/default/takes')[0])).toContain('"unfinished": true');
  expect(filesHolding(project, ['session-of-the-server'])).toEqual([]);
});

test('ids and progress tokens are rewritten, and traffic that only keeps a connection is no miss', async () => {
  const [api, project] = [await endlessServer(), makeProject()];
  await during(project, ['record', '--upstream', api.url], (proxy) =>
    post(proxy, toolCall(5, 'get_x', {}, { _meta: { progressToken: 5 } })),
  );
  const proxy = await serve(project, ['replay']);
  const session = { 'mcp-session-id': 'another', 'mcp-protocol-version': '2025-06-18' };

  const tracked = await post(
    proxy,
    toolCall('a', 'get_x', undefined, { _meta: { progressToken: 't', traceparent: '00' } }),
    session,
  );
  expect(events(tracked)).toMatchObject([{ params: { progressToken: 't' } }, { id: 'a' }]);
  expect(events(await post(proxy, toolCall(0, 'get_x', {})))).toMatchObject([{ id: 0 }]);

  const greeting = await post(proxy, {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-03-26' },
  });
  expect(JSON.parse(greeting.text).result.protocolVersion).toBe('2025-03-26');
  const rest = [
    await post(proxy, { id: 2, method: 'ping' }),
    await post(proxy, { method: 'notifications/cancelled', params: { requestId: 9 } }),
    await proxy.send('', { headers: { accept: 'text/event-stream', ...session } }),
    await proxy.send('', { method: 'DELETE', headers: session }),
    await post(proxy, { id: 3, method: 'ping' }, session),
  ];
  expect(rest.map(({ status }) => status)).toEqual([200, 202, 405, 200, 404]);
  expect((await proxy.stop()).code).toBe(0);
});

test('an expired session is not replayed as the answer to a call', async () => {
  const api = await startApi(({ json }, response) => {
    const { id } = json();
    response.statusCode = id === 1 ? 404 : 200;
    return {
      jsonrpc: '2.0',
      id,
      ...(id === 1 ? { error: { code: -32001, message: 'Session not found' } } : { result: { content: [] } }),
    };
  });
  const project = makeProject();
  const send = (proxy, id) => post(proxy, toolCall(id, 'get_x', {}), { 'mcp-session-id': 's' });
  await during(project, ['record', '--upstream', api.url], async (proxy) => [
    await send(proxy, 1),
    await send(proxy, 2),
  ]);
  expect((await during(project, ['replay'], (proxy) => send(proxy, 1))).value.status).toBe(200);
});

test('a call that timed out times out again, and the next call is served', async () => {
  const project = projectWith(EVERYTHING);
  const act = listed(async ({ call, text }) => [
    await call('trigger-long-running-operation', { duration: 30, steps: 1 }, { timeout: 200 }).catch(
      ({ message }) => message,
    ),
    await text('echo', { message: 'a' }),
  ]);
  const live = await run(project, 'record', 'v1', act);
  expect(live.value).toEqual([expect.stringContaining('timed out'), 'Echo: a']);
  expect(await run(project, 'replay', 'v1', act)).toMatchObject({ code: 0, value: live.value });
});

test('each session has its own server, and a page from elsewhere cannot call it', async () => {
  const { value } = await during(projectWith(SHOP), ['record'], async (proxy) => {
    const [a, b] = await Promise.all(['a', 'b'].map((id) => connect('v1', `${proxy.url}/_session/${id}`)));
    await a.call('refund', { id: 7 });
    const foreign = await post(proxy, toolCall(1, 'refund', { id: 7 }), { origin: 'https://shop.example' });
    return [await a.text('order', { id: 7 }), await b.text('order', { id: 7 }), foreign.status];
  });
  expect(value).toEqual([expect.stringContaining('refunded'), expect.stringContaining('lost'), 403]);
});

test('--reuse serves recorded reads beside a live MCP session', async () => {
  const project = projectWith(SHOP);
  await run(
    project,
    'record',
    'v1',
    listed(({ call }) => call('order', { id: 7 })),
  );
  const act = listed(async ({ text }) => [await text('order', { id: 8 }), await text('order', { id: 7 })]);
  const { value } = await run(project, ['record', '--reuse'], 'modern', act);
  expect((await toolCalls(project)).map(({ outcome }) => outcome)).toEqual(['live', 'replayed']);
  expect(await run(project, 'replay', 'v1', act)).toMatchObject({ code: 0, value });
});

test('a call that was recorded over the HTTP+SSE transport is a miss that says so', async () => {
  const api = await startApi((_request, response) => void response.writeHead(202).end('Accepted'));
  const project = makeProject();
  const act = (proxy) => post(proxy, toolCall(1, 'get_x', {}));
  await during(project, ['record', '--upstream', api.url], act);
  expect(await during(project, ['replay'], act)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('HTTP+SSE'),
  });
});

test('a denied tool reaches no server, in whatever envelope it is called', async () => {
  const api = await startApi(() => ({}));
  const project = makeProject({ 'toolreel.yaml': { policy: [{ tool: 'refund', decision: 'deny' }] } });
  const calling = (name) => ({ id: name, method: 'tools/call', params: { name } });
  const bodies = [calling('refund'), [1, calling('refund')], [calling('order'), calling('refund')]];
  const act = inTurn(...bodies.map((json) => ['/mcp', { json }]));
  const answers = texts(await during(project, ['record', '--upstream', api.url], act));
  expect(answers).toEqual(bodies.map(() => expect.stringContaining('refund is not allowed')));
  expect(api.requests).toEqual([]);
});
