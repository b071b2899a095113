import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { explain, ToolreelError } from '../../base/errors.js';
import { sha256 } from '../../base/json/hash.js';
import { tryParseJson } from '../../base/json/value.js';
import { listOf, section } from '../../project/config/fields.js';
import { sessionRulesShape } from '../../project/config/rules.js';
import { trajectoryLines } from '../../project/trajectory/lines.js';
import { decodeEscapes } from '../../traffic/calls/pairs.js';
import type { Gateway } from '../gateway.js';
import type { SessionPlan } from '../session/plan.js';
import { type ProxySession, SESSION_ID } from '../session/session.js';
import { readBody } from './http/request-body.js';
import type { Handler } from './http/router.js';
import { sendJson } from './http/serve-request.js';

const MAX_BODY_BYTES = 2 ** 22;
const ROUTE = /^\/sessions(?:\/([^/?]+)(\/trajectory)?)?\/?(?:\?|$)/;

const openingSchema = section({
  id: z.string().regex(SESSION_ID).optional(),
  recording: listOf(z.string()).optional(),
  ...sessionRulesShape,
});

class HttpFault extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Opens, reads and closes sessions. It has its own port and a token, because it shows what no agent may see. */
export function controlApi(
  gateway: Gateway,
  token: string,
  setupFor: (recordings: string[]) => Promise<SessionPlan>,
): Handler {
  const expected = Buffer.from(sha256(`Bearer ${token}`));
  const describe = ({ id, tally, setup }: ProxySession): object => {
    const env = {
      ...gateway.addresses.variables(`/_session/${id}`),
      TOOLREEL_SESSION: id,
      TOOLREEL_NOW: setup.about.now,
    };
    return { id, mode: setup.mode, url: Object.values(env)[0], env, ...tally.counts };
  };

  async function open(request: IncomingMessage): Promise<object> {
    const text = (await readBody(request, MAX_BODY_BYTES)).toString();
    const opening = openingSchema.safeParse(text.trim() === '' ? {} : tryParseJson(text));
    if (!opening.success) throw new HttpFault(400, z.prettifyError(opening.error));
    const { id, recording, ...rules } = opening.data;
    const setup = recording ? await setupFor(recording) : gateway.setup;
    if (id && gateway.find(id)) throw new HttpFault(409, `The session "${id}" is already open.`);
    return describe(gateway.openSession(id, rules, setup));
  }

  async function close(session: ProxySession): Promise<object> {
    const { tally, saved } = await gateway.closeSession(session);
    if (tally.fault) throw new HttpFault(507, tally.fault);
    const take = saved && { recording: saved.take.recording, id: saved.take.id };
    return {
      id: session.id,
      ...tally.counts,
      misses: [...tally.misses.values()],
      findings: [...tally.findings],
      take,
    };
  }

  async function answer(request: IncomingMessage, response: ServerResponse, target: string): Promise<void> {
    const given = (request.headers.authorization ?? '').replace(/^bearer\s+/i, 'Bearer ');
    if (!timingSafeEqual(Buffer.from(sha256(given)), expected))
      throw new HttpFault(401, 'Send TOOLREEL_CONTROL_TOKEN as a bearer token.');
    const [path, encodedId, wantsTrajectory] = ROUTE.exec(target) ?? [];
    if (!path)
      throw new HttpFault(404, 'The paths are /sessions, /sessions/<id> and /sessions/<id>/trajectory.');
    if (!encodedId && request.method === 'POST') return sendJson(response, 201, await open(request));
    if (!encodedId && request.method === 'GET')
      return sendJson(response, 200, { sessions: gateway.openSessions.map(describe) });

    const id = decodeEscapes(encodedId ?? '');
    const session = gateway.find(id);
    const logged = session ?? (wantsTrajectory ? gateway.runtime.journal.sessions.find(id) : undefined);
    if (encodedId && !logged) throw new HttpFault(404, 'There is no such open session.');
    if (logged && wantsTrajectory && request.method === 'GET') {
      response.writeHead(200, { 'content-type': 'application/x-ndjson' });
      return pipeline(Readable.from(trajectoryLines(gateway.runtime.trajectory(logged))), response);
    }
    if (session && request.method === 'GET') return sendJson(response, 200, describe(session));
    if (session && !wantsTrajectory && request.method === 'DELETE')
      return sendJson(response, 200, await close(session));
    throw new HttpFault(405, `${request.method} is not allowed here.`);
  }

  return (request, response, target) => {
    if (target === '/_toolreel/health') return sendJson(response, 200, { status: 'ok' });
    return answer(request, response, target).catch((error: unknown) => {
      if (!(error instanceof HttpFault || error instanceof ToolreelError)) throw error;
      sendJson(response, error instanceof HttpFault ? error.status : 422, {
        error: { message: explain(error) },
      });
    });
  };
}
