import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startApi } from '../support/api.js';
import { startCollector } from '../support/collector.js';
import { makeProject } from '../support/project.js';
import { during, inTurn, recorded, serve } from '../support/proxy.js';

const TRACE = '0af7651916cd43dd8448eb211c80319c';
const PARENT = 'b7ad6b7169203331';
const CONFIG = { 'toolreel.yaml': { tools: { get_order: { http: 'GET /orders/{id}' } } } };
const shop = () =>
  recorded(() => ({ status: 'lost', token: 'handed-out-9f8e7d6c5b4a' }), inTurn('/orders/7'), CONFIG);

test('a replayed session arrives as an agent span with one span for each call, and no content', async () => {
  const [{ project }, collector] = [await shop(), await startCollector()];
  const env = { ...collector.env, OTEL_SERVICE_NAME: 'support', OTEL_EXPORTER_OTLP_HEADERS: 'x-team=shop' };
  await during(project, ['replay'], inTurn('/orders/7', '/orders/8'), { env });

  const [hit, miss, agent] = collector.spans();
  expect(agent).toMatchObject({
    name: 'invoke_agent',
    status: { code: 2 },
    resource: { 'service.name': 'support' },
  });
  expect(hit).toMatchObject({
    name: 'execute_tool get_order',
    traceId: agent.traceId,
    parentSpanId: agent.spanId,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'get_order',
      'toolreel.outcome': 'replayed',
    },
  });
  expect(miss).toMatchObject({ status: { code: 2 }, attributes: { 'error.type': 'unrecorded' } });
  expect(BigInt(hit.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(agent.startTimeUnixNano));
  expect(BigInt(miss.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(agent.endTimeUnixNano));
  expect(collector.requests[0]).toMatchObject({ url: '/v1/traces', headers: { 'x-team': 'shop' } });
  expect(JSON.stringify(collector.spans())).not.toMatch(/lost|call\.arguments/);
});

test('an open session exports as it goes, in the trace of its caller, with redacted content on request', async () => {
  const [{ project, api }, collector] = [await shop(), await startCollector()];
  const env = {
    ...collector.env,
    OTEL_BSP_SCHEDULE_DELAY: '20',
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
  };
  const proxy = await serve(project, ['observe', '--upstream', api.url], { env });
  await proxy.send('/orders/7', { headers: { traceparent: `00-${TRACE}-${PARENT}-01` } });
  await vi.waitFor(() => expect(collector.spans()).toHaveLength(1), { timeout: 10_000 });
  await proxy.send('/orders/8');
  await proxy.stop();

  const [span, ...others] = collector.spans();
  expect(span).toMatchObject({
    traceId: TRACE,
    parentSpanId: PARENT,
    attributes: { 'gen_ai.tool.call.arguments': '{"id":"7"}' },
  });
  expect(span.attributes['gen_ai.tool.call.result']).toMatch(/"lost","token":"TOOLREEL_REDACTED_/);
  expect(others.map(({ name }) => name)).toEqual(['execute_tool get_order', 'invoke_agent']);
});

test('a model turn has its usage, and a tool that only the model saw gets one span', async () => {
  const asked = { id: 'c1', type: 'function', function: { name: 'add', arguments: '{}' } };
  const model = await startApi(() => ({
    model: 'gpt-4.1-mini-2025-04-14',
    choices: [{ message: { role: 'assistant', tool_calls: [asked] } }],
    usage: { prompt_tokens: 100, completion_tokens: 20 },
  }));
  const collector = await startCollector();
  const project = makeProject({ 'toolreel.yaml': { upstreams: { llm: { kind: 'model', url: model.url } } } });
  const turn = ['/v1/chat/completions', { json: { model: 'gpt-4.1-mini', messages: [] } }];
  await during(project, ['record'], inTurn(turn), {
    env: { ...collector.env, TRACEPARENT: `00-${TRACE}-${PARENT}-01` },
  });

  const spans = collector.spans();
  expect(spans.map(({ name }) => name)).toEqual(['chat gpt-4.1-mini', 'execute_tool add', 'invoke_agent']);
  expect(spans.map(({ traceId }) => traceId)).toEqual([TRACE, TRACE, TRACE]);
  expect(spans[0].attributes).toMatchObject({
    'gen_ai.provider.name': 'openai',
    'gen_ai.response.model': 'gpt-4.1-mini-2025-04-14',
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 20,
  });
});

test('a stored session goes out as protobuf by default, or over gRPC', async () => {
  const [{ project }, collector] = [await shop(), await startCollector()];
  const sent = await project.run(['trajectory', '--otlp'], {
    env: { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own` },
  });
  expect(sent.stderr).toContain('exported 2 spans');
  expect(collector.requests).toMatchObject([
    { url: '/own', headers: { 'content-type': 'application/x-protobuf' } },
  ]);
  expect(collector.requests[0].body.includes('execute_tool get_order')).toBe(true);

  const received = [];
  const server = createServer(async (request, response) => {
    received.push([request.url, (await buffer(request)).includes('execute_tool get_order')]);
    response.addTrailers({ 'grpc-status': '0' });
    response.writeHead(200, { 'content-type': 'application/grpc' }).end(Buffer.alloc(5));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
  };
  expect((await project.run(['trajectory', '--otlp'], { env })).code).toBe(0);
  expect(received).toEqual([['/opentelemetry.proto.collector.trace.v1.TraceService/Export', true]]);
});

test('OTEL_SDK_DISABLED sends nothing, and --otlp then says what it needs', async () => {
  const [{ project }, collector] = [await shop(), await startCollector()];
  const env = { ...collector.env, OTEL_SDK_DISABLED: 'true' };
  expect((await during(project, ['replay'], inTurn('/orders/7'), { env })).code).toBe(0);
  expect(await project.run(['trajectory', '--otlp'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs a collector'),
  });
  expect(collector.requests).toEqual([]);
});

test.each([
  ['never answers', () => undefined, {}],
  ['drops the connection', (_, response) => void response.destroy(), {}],
  ['is set up wrongly', () => ({}), { OTEL_EXPORTER_OTLP_PROTOCOL: 'udp' }],
])('a collector that %s neither hangs nor fails the job', async (_, handler, more) => {
  const [{ project }, collector] = [await shop(), await startApi(handler)];
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_TIMEOUT: '300', ...more };
  const replayed = await during(project, ['replay'], inTurn('/orders/7'), { env });
  expect(replayed).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/did not take the spans|no spans are exported/),
  });
  expect((await project.run(['trajectory', '--otlp'], { env })).code).toBe(2);
});
