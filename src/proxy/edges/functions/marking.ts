import { processState } from './sessions.js';

const HEADER = 'x-toolreel-inside';

/** Which run the calling code is part of. The whole process may be a recorded command's. */
export function currentMark(): string {
  return processState.inside.getStore() ?? process.env.TOOLREEL_INSIDE ?? 'none';
}

function markFor(host: string, method: string): string | undefined {
  const { inside, running, markedHosts } = processState;
  const reachesToolreel = markedHosts.has(host) || process.env.TOOLREEL_PROXY;
  if (!reachesToolreel || method === 'CONNECT') return undefined;
  return running > 0 || inside.getStore() ? currentMark() : undefined;
}

interface FetchRequest {
  origin: string | URL;
  method: string;
  addHeader(name: string, value: string): void;
}

let installed: Promise<void> | undefined;

async function install(): Promise<void> {
  const { subscribe } = await import('node:diagnostics_channel');
  const { prototype } = (await import('node:http')).ClientRequest;
  subscribe('undici:request:create', (message) => {
    const { request } = message as { request: FetchRequest };
    const origin = String(request.origin);
    const mark = URL.canParse(origin) && markFor(new URL(origin).hostname, request.method);
    if (mark) request.addHeader(HEADER, mark);
  });
  for (const name of ['write', 'end', 'flushHeaders'] as const) {
    const send = prototype[name];
    Reflect.set(prototype, name, function (this: typeof prototype, ...given: unknown[]): unknown {
      const mark = !this.headersSent && markFor(this.host, this.method);
      if (mark) this.setHeader(HEADER, mark);
      return Reflect.apply(send, this, given);
    });
  }
}

/**
 * Runs a function so that Toolreel can tell its requests from those that the agent makes meanwhile: `fetch` and
 * `node:http` add a header, which goes no further than the proxy. Only recording ever gets here.
 */
export async function runMarked<T>(toolsUrl: string, run: string, work: () => T): Promise<Awaited<T>> {
  const { markedHosts, inside } = processState;
  if (markedHosts.size === 0) installed = install();
  markedHosts.add(new URL(toolsUrl).hostname);
  processState.running++;
  try {
    await installed;
    return await inside.run(run, work);
  } finally {
    processState.running--;
  }
}
