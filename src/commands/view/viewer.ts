import type { IncomingMessage, ServerResponse } from 'node:http';
import open from 'open';
import { explain } from '../../base/errors.js';
import { catchStopSignals } from '../../base/processes/signals.js';
import { say } from '../../base/text/terminal.js';
import { documentOf, type PackedPage, updateOf } from '../../evaluation/report/html/document.js';
import { NEXT_PACK_HEADER, PAGE_VERSION_HEADER } from '../../evaluation/report/html/page.js';
import type { Project } from '../../project/config/project.js';
import { Router } from '../../proxy/edges/http/router.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { type ShownPage, Site } from './site.js';

export interface ViewOptions {
  port: number;
  open: boolean;
}

const LOOPBACK = '127.0.0.1';
/** A web page can point a name of its own at loopback; its requests then carry that name. Any port, for tunnels. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  allow: 'GET, HEAD',
};

type Answer = [status: number, page: PackedPage | 'unchanged'];

function problem(status: number, title: string, message: string): Answer {
  return [status, { page: { kind: 'problem', title, message } }];
}

/** A page that is open asks for its own address again, and says what it has. */
function shownBy({ headers }: IncomingMessage): ShownPage | undefined {
  const version = headers[PAGE_VERSION_HEADER];
  return typeof version === 'string'
    ? { version, nextPack: Number(headers[NEXT_PACK_HEADER]) || 0 }
    : undefined;
}

async function answer(site: Site, request: IncomingMessage, target: string): Promise<Answer> {
  const { method, headers } = request;
  if (!LOCAL_HOST.test(headers.host ?? ''))
    return problem(403, 'Refused', `Open it as ${LOOPBACK} or localhost.`);
  if (method !== 'GET' && method !== 'HEAD') return problem(405, 'Refused', 'The viewer only reads.');
  try {
    const page = await site.page(new URL(target, `http://${LOOPBACK}`), shownBy(request));
    return page ? [200, page] : problem(404, 'Not found', 'There is no such run, recording or session.');
  } catch (error) {
    return problem(422, 'This cannot be shown', explain(error));
  }
}

function send(request: IncomingMessage, response: ServerResponse, [status, found]: Answer): void {
  if (found === 'unchanged') return void response.writeHead(204, HEADERS).end();
  const served = { ...found, page: { ...found.page, served: true } };
  const isUpdate = shownBy(request) !== undefined;
  response.writeHead(status, {
    ...HEADERS,
    'content-type': `${isUpdate ? 'application/json' : 'text/html'}; charset=utf-8`,
  });
  for (const piece of isUpdate ? [updateOf(served)] : documentOf(served)) response.write(piece);
  response.end();
}

/** Serves until it is stopped. */
export async function view(
  project: Project,
  target: string | undefined,
  options: ViewOptions,
): Promise<void> {
  try {
    recoverInterrupted(project);
  } catch (error) {
    // Runs and recordings do not depend on the journal.
    say(explain(error));
  }
  const site = new Site(project);
  const start = target === undefined ? '/' : await site.start(target);
  const router = await Router.create(undefined);
  const listener = await router.listen(LOOPBACK, options.port, async (request, response, path) =>
    send(request, response, await answer(site, request, path)),
  );
  const signals = catchStopSignals();
  const url = `http://${LOOPBACK}:${listener.port}${start}`;
  process.stdout.write(`${url}\n`);
  say('the viewer is ready; Ctrl+C stops it');
  // Without a browser, the printed address is all that is needed.
  if (options.open && process.stdout.isTTY) (await open(url)).on('error', () => {});
  await signals.received;
  signals.release();
  await listener.close();
}
