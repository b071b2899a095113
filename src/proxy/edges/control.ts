import { timingSafeEqual } from 'node:crypto';
import { Readable } from 'node:stream';
import Fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import * as z from 'zod';
import { explain, ToolreelError } from '../../base/errors.js';
import { sha256 } from '../../base/json/hash.js';
import { tryParseJson } from '../../base/json/value.js';
import { say } from '../../base/text/terminal.js';
import { listOf, section } from '../../project/config/fields.js';
import { sessionRulesShape } from '../../project/config/rules.js';
import { trajectoryLines } from '../../project/trajectory/lines.js';
import type { Gateway } from '../gateway.js';
import { checkSessionRuleNames } from '../session/known-names.js';
import type { SessionPlan } from '../session/plan.js';
import type { ProxySession } from '../session/session.js';
import { SESSION_ID } from '../session/session.js';
import { describeFindings } from '../session/wording.js';
import type { Listener } from './http/listening.js';
import { listenOn, NO_SCHEMAS } from './http/listening.js';

const MAX_BODY_BYTES = 2 ** 22;
/** A session id has up to 128 characters, and each may be percent-encoded. */
const MAX_ID_LENGTH = 3 * 128;
const HEALTH = '/_toolreel/health';
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

const openingSchema = section({
  id: z.string().regex(SESSION_ID).optional(),
  recording: listOf(z.string()).optional(),
  ...sessionRulesShape,
});

export interface ControlOptions {
  port: number;
  token: string;
  planFor(recordings: string[]): Promise<SessionPlan>;
}

type SessionRequest = FastifyRequest<{ Params: { id: string } }>;

class HttpFault extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

function describe({ addresses }: Gateway, { id, tally, plan }: ProxySession): object {
  const env = {
    ...addresses.variables(`/_session/${id}`),
    TOOLREEL_SESSION: id,
    TOOLREEL_NOW: plan.about.now,
  };
  return { id, mode: plan.mode, url: Object.values(env)[0], env, ...tally.counts };
}

function found<T>(session: T | undefined): T {
  if (!session) throw new HttpFault(404, 'There is no such open session.');
  return session;
}

function addSessionRoutes(api: FastifyInstance, gateway: Gateway, { planFor }: ControlOptions): void {
  const { sessions, runtime } = gateway;

  api.get('/sessions', () => ({ sessions: sessions.allOpen.map((session) => describe(gateway, session)) }));

  api.post<{ Body: string | undefined }>('/sessions', async ({ body = '' }, reply) => {
    const opening = openingSchema.safeParse(body.trim() === '' ? {} : tryParseJson(body));
    if (!opening.success) throw new HttpFault(400, z.prettifyError(opening.error));
    const { id, recording, ...rules } = opening.data;
    const plan = recording ? await planFor(recording) : gateway.plan;
    for (const note of checkSessionRuleNames(plan, rules)) say(note);
    if (id && sessions.find(id)) throw new HttpFault(409, `The session "${id}" is already open.`);
    return reply.code(201).send(describe(gateway, sessions.open(id, rules, plan)));
  });

  api.get('/sessions/:id', ({ params }: SessionRequest) =>
    describe(gateway, found(sessions.find(params.id))),
  );

  api.delete('/sessions/:id', async ({ params }: SessionRequest) => {
    const { id, tally, saved } = await sessions.close(found(sessions.find(params.id)));
    if (tally.fault) throw new HttpFault(507, tally.fault);
    const take = saved && { recording: saved.take.recording, id: saved.take.id };
    return {
      id,
      ...tally.counts,
      misses: [...tally.misses.values()],
      findings: describeFindings(tally),
      take,
    };
  });

  api.get('/sessions/:id/trajectory', ({ params: { id } }: SessionRequest, reply) => {
    const session = found(sessions.find(id) ?? runtime.journal.sessions.find(id));
    return reply
      .type('application/x-ndjson')
      .send(Readable.from(trajectoryLines(runtime.trajectory(session))));
  });

  for (const url of ['/sessions', '/sessions/:id', '/sessions/:id/trajectory']) {
    api.route({
      url,
      method: METHODS.filter((method) => !api.hasRoute({ url, method })),
      handler: ({ method }) => Promise.reject(new HttpFault(405, `${method} is not allowed here.`)),
    });
  }
}

/** Opens, reads and closes sessions. It has its own port and a token, because it shows what no agent may see. */
export async function openControlApi(gateway: Gateway, options: ControlOptions): Promise<Listener> {
  const api = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    schemaController: NO_SCHEMAS,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_ID_LENGTH },
  });
  // `curl -d` labels JSON as a form, and numbers must keep their digits.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'string' }, (_request, text, done) => done(null, text));

  const expected = Buffer.from(sha256(`Bearer ${options.token}`));
  api.addHook('onRequest', async ({ url, headers }) => {
    const given = (headers.authorization ?? '').replace(/^bearer\s+/i, 'Bearer ');
    if (url !== HEALTH && !timingSafeEqual(Buffer.from(sha256(given)), expected))
      throw new HttpFault(401, 'Send TOOLREEL_CONTROL_TOKEN as a bearer token.');
  });
  api.setErrorHandler((error: Error & { statusCode?: number }, _request, reply) => {
    const status = error.statusCode ?? (error instanceof ToolreelError ? 422 : 500);
    return reply.code(status).send({ error: { message: explain(error) } });
  });
  api.setNotFoundHandler(() => {
    throw new HttpFault(404, 'The paths are /sessions, /sessions/<id> and /sessions/<id>/trajectory.');
  });

  api.get(HEALTH, () => ({ status: 'ok' }));
  addSessionRoutes(api, gateway, options);
  await api.ready();
  return listenOn(api.server, gateway.addresses.host, options.port);
}
