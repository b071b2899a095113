import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { configSchema } from '../../src/project/config/project.js';
import { answeredCalls } from '../../src/proxy/journal/takes.js';
import { handleCall } from '../../src/proxy/pipeline.js';
import { planSessions } from '../../src/proxy/session/plan.js';
import { ProxySession } from '../../src/proxy/session/session.js';
import { editsFor, withEdits } from '../../src/traffic/advice/settings.js';
import { tuneConfig } from '../../src/traffic/advice/tuning.js';
import { buildTake } from '../../src/traffic/recordings/write.js';

class Missed extends Error {}

const isRaw = (body) => typeof body === 'string' || Buffer.isBuffer(body);
const bytesOf = (body) => Buffer.from(body === undefined ? '' : isRaw(body) ? body : JSON.stringify(body));
const typeOf = (body) =>
  body === undefined ? [] : [['content-type', isRaw(body) ? 'text/plain' : 'application/json']];

function parsed(bytes) {
  try {
    return JSON.parse(bytes);
  } catch {
    return isUtf8(bytes) ? String(bytes) : bytes;
  }
}

/** An API gives a body, or this. */
export class Reply {
  constructor(status, body, headers = {}) {
    Object.assign(this, { status, body, headers });
  }
}

/** `api` gets `{ upstream, method, path, query, body, headers }`. */
function transportTo(api) {
  return async ({ name }, { method, target, headers, body }) => {
    const { pathname, searchParams } = new URL(target, 'http://api.test');
    const given = api({
      upstream: name,
      method,
      path: decodeURIComponent(pathname),
      query: Object.fromEntries(searchParams),
      body: parsed(body),
      headers: Object.fromEntries(headers),
    });
    const reply = given instanceof Reply ? given : new Reply(200, given);
    const own = Object.entries(reply.headers);
    return {
      status: reply.status,
      headers: [...(reply.headers['content-type'] ? [] : typeOf(reply.body)), ...own],
      body: Readable.from([bytesOf(reply.body)]),
    };
  };
}

/**
 * Runs an agent through the real pipeline, with no port, process or file. The agent gets `send('POST /path', body)`,
 * which gives the answer's body and ends the agent at the first miss.
 */
async function run(mode, config, takes, agent, api) {
  const project = {
    root: '/nonexistent',
    config: configSchema.parse({ upstreams: { api: 'http://api.test' }, ...config }),
  };
  const recordings =
    takes.length > 0
      ? [
          {
            name: 'r',
            head: { upstreams: [], pins: [] },
            takes: takes.filter((take) => !take.explored),
            explored: takes.filter((take) => take.explored),
          },
        ]
      : [];
  const plan = await planSessions(project, { mode, recordings: ['r'], given: { recordings, pins: [] } });
  const logged = [];
  const journal = {
    dataDir: '/nonexistent',
    sessions: { open: () => 1 },
    scrub() {},
    async log(_session, call) {
      logged[call.seq - 1] = {
        ...call,
        hidden: [...(logged[call.seq - 1]?.hidden ?? []), ...(call.hidden ?? [])],
      };
    },
  };
  const session = new ProxySession('s', plan, {}, journal, () => {});
  const answers = [];
  async function send(line, body, { upstream = 'api', headers = {} } = {}) {
    const [method, target] = line.split(' ');
    const request = {
      method,
      target,
      headers: [...typeOf(body), ...Object.entries(headers)],
      body: bytesOf(body),
    };
    let reply;
    const client = { send: (given) => (reply = given), onGone() {} };
    await handleCall(
      session,
      { resolver: plan.resolvers.get(upstream), request, transport: api && transportTo(api) },
      client,
    );
    if (session.tally.fault) throw new Error(session.tally.fault);
    if (reply.status === 424) throw new Missed();
    send.headers = Object.fromEntries(reply.headers);
    answers.push(parsed(reply.body));
    return answers.at(-1);
  }
  await agent(send).catch((error) => {
    if (!(error instanceof Missed)) throw error;
  });
  return { answers, logged, plan, miss: logged.find(({ miss }) => miss)?.miss };
}

/** A recording in memory. */
export function makeRecording(config = {}) {
  const takes = [];
  return {
    takes,
    async record(api, agent) {
      const { logged, plan, answers } = await run('record', config, takes.slice(0, 1), agent, api);
      const destination = {
        ...plan.target,
        id: `t${takes.length + 1}`,
        hidden: logged.flatMap(({ hidden }) => hidden),
      };
      const take = buildTake(destination, answeredCalls(logged), new Date().toISOString());
      // As a file would give it back, but with the bytes of its side files at hand.
      const stored = JSON.parse(JSON.stringify(take));
      for (const [at, call] of take.calls.entries())
        for (const side of ['request', 'response'])
          if (call[side]?.parts) stored.calls[at][side].parts = call[side].parts;
      takes.push(stored);
      return answers;
    },
    /** What `tune` proposes for the takes and these replays. `config` is the config with that added. */
    async tune(replays = [], more = {}) {
      const { plan } = await run('replay', { ...config, ...more }, takes, () => Promise.resolve());
      const sessions = replays.map(({ logged }) =>
        logged.map(({ upstream, request, startedAt }) => ({ upstream, request, sentAt: startedAt })),
      );
      const tuning = await tuneConfig([{ index: plan.index, sessions }]);
      const edits = tuning.accepted.flatMap(({ setting }) => editsFor(setting));
      return { ...tuning, patch: withEdits({}, edits), config: withEdits({ ...config, ...more }, edits) };
    },
    /** Gives the `answers` up to the first `miss`. */
    replay: (agent, more = {}) => run('replay', { ...config, ...more }, takes, agent),
  };
}

/** An agent that sends these in turn. Each is a request line, or the arguments of `send`. */
export const sending =
  (...requests) =>
  async (send) => {
    for (const request of requests) await send(...(Array.isArray(request) ? request : [request]));
  };
