import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { configSchema } from '../../src/project/config/project.js';
import { rulingOn } from '../../src/project/rules/policy.js';
import { handleCall } from '../../src/proxy/pipeline.js';
import { planSessions } from '../../src/proxy/session/plan.js';
import { ProxySession } from '../../src/proxy/session/session.js';

const KEY = 'Bearer k-7f3a9c1e5b2d4f60';
const request = (method, target, body = '') => ({
  method,
  target,
  headers: [['authorization', KEY]],
  body: Buffer.from(body),
});

/** A session on a journal, an agent and an API that all write what happens to them into one list. */
async function start(
  mode,
  { config = {}, rules = {}, type = 'application/json', journalFails = false } = {},
) {
  const project = {
    root: '/nonexistent',
    config: configSchema.parse({ upstreams: { api: 'http://api.test' }, ...config }),
  };
  const plan = await planSessions(project, { mode, recordings: [], mayBeMissing: true });
  const events = [];
  const logged = [];
  const journal = {
    sessions: { open: () => 1 },
    scrub() {},
    async log(_session, call) {
      await new Promise(setImmediate);
      if (journalFails) throw new Error('disk full');
      logged.push(call);
      events.push(`logged ${call.outcome}${call.inDoubt ? ' in doubt' : ''}`);
    },
  };
  const session = new ProxySession('s', plan, rules, journal, () => {});
  const client = {
    send: ({ status }) => events.push(`replied ${status}`),
    begin: () => events.push('began'),
    write: (piece) => events.push(`wrote ${piece}`),
    end: () => events.push('ended'),
    reset: () => events.push('reset'),
    onGone() {},
  };
  const transport = async (_upstream, sent) => {
    events.push(`sent ${sent.method} with ${sent.headers[0][1]}`);
    return { status: 200, headers: [['content-type', type]], body: Readable.from([Buffer.from('{}')]) };
  };
  const resolver = plan.resolvers.get('api');
  const send = (method, target, body) =>
    handleCall(session, { resolver, request: request(method, target, body), transport }, client);
  return { send, events, logged, session };
}

test('replay leaves a transport alone even when it is handed one', async () => {
  const { send, events } = await start('replay');
  await send('GET', '/orders/7');
  expect(events).toEqual(['logged unrecorded', 'replied 424']);
});

test('only the API sees the credential, and a write is logged before it is sent and before its reply', async () => {
  const { send, events, logged } = await start('observe');
  await send('POST', '/refunds');
  expect(events).toEqual(['logged failed in doubt', `sent POST with ${KEY}`, 'logged live', 'replied 200']);
  expect(JSON.stringify(logged)).not.toContain(KEY.slice(7));
});

test('a stream is logged before it begins, and again before it ends', async () => {
  const { send, events, session } = await start('observe', { type: 'text/event-stream' });
  await send('GET', '/events');
  expect(events.slice(1)).toEqual(['logged live in doubt', 'began', 'wrote {}', 'logged live', 'ended']);
  expect(session.tally.calls).toBe(1);
});

test('policy comes before every source', async () => {
  const { send, events } = await start('observe', {
    config: { policy: [{ tool: 'delete_order', decision: 'deny' }] },
    rules: { overrides: [{ respond: { status: 200 } }] },
  });
  await send('DELETE', '/orders/7');
  expect(events).toEqual(['logged blocked', 'replied 403']);
});

test('a rule sees each reading of a body by its real values, and the log holds enough to rule again', async () => {
  const policy = [{ tool: 'rotate', args: { password: 'prod-db' }, decision: 'deny' }];
  const { send, events, logged } = await start('observe', { config: { policy } });
  await send('POST', '/rotate', '{"password":"prod-db","password":"staging"}');
  await send('POST', '/rotate', 'password=prod-db');
  expect(events).toEqual(['logged blocked', 'replied 403', 'logged blocked', 'replied 403']);
  expect(logged.map((call) => rulingOn(call, { policy }).decision)).toEqual(['deny', 'deny']);
  expect(JSON.stringify(logged)).not.toContain('prod-db');
});

test('an override answers until it is used up, and then the next source does', async () => {
  const { send, events } = await start('observe', { rules: { overrides: [{ times: 1, reset: true }] } });
  await send('GET', '/orders/7');
  await send('GET', '/orders/7');
  expect(events).toEqual([
    'logged overridden',
    'reset',
    `sent GET with ${KEY}`,
    'logged live',
    'replied 200',
  ]);
});

test('a write that cannot be logged is not sent', async () => {
  const { send, events } = await start('observe', { journalFails: true });
  await send('POST', '/refunds');
  expect(events).toEqual(['replied 507']);
});
