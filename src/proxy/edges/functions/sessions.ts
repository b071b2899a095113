import { AsyncLocalStorage } from 'node:async_hooks';

/** A session that the library has started in this process. */
export interface OwnSession {
  toolsUrl: string;
  /** Fails the session. */
  addFinding(message: string): void;
}

interface ProcessState {
  open: Set<OwnSession>;
  chosen: AsyncLocalStorage<OwnSession>;
  /** The id of the run that the code is part of. */
  inside: AsyncLocalStorage<string>;
  running: number;
  /** The hosts whose requests are marked. */
  markedHosts: Set<string>;
}

const KEY = Symbol.for('toolreel.functions');
const holder = globalThis as { [KEY]?: ProcessState };
holder[KEY] ??= {
  open: new Set(),
  chosen: new AsyncLocalStorage(),
  inside: new AsyncLocalStorage(),
  running: 0,
  markedHosts: new Set(),
};

/** The library, and the ES module and CommonJS builds of `toolreel/tools`, are bundled apart and share this. */
export const processState: ProcessState = holder[KEY];

const SEVERAL_SESSIONS =
  'Several Toolreel sessions are open in this process, so a recorded function cannot tell which is its own. Call the agent inside session.run(() => …).';

/** Where calls go, or undefined outside Toolreel. An Error says why a function must not run. */
export function surroundingToolsUrl(): string | Error | undefined {
  const { open, chosen } = processState;
  const session = chosen.getStore();
  if (session) return session.toolsUrl;
  if (open.size === 1) return [...open][0]?.toolsUrl;
  if (open.size > 1) {
    for (const one of open) one.addFinding(SEVERAL_SESSIONS);
    return new Error(SEVERAL_SESSIONS);
  }
  const { TOOLREEL_TOOLS_URL: own, TOOLREEL_URL: first } = process.env;
  // Beside a sidecar, an agent may have been given only its API's address. Every listener takes these calls.
  if (!own && first) return `${/^[^/]*\/\/[^/]*(\/_session\/[^/]*)?/.exec(first)?.[0] ?? first}/_toolreel`;
  return own?.replace(/\/$/, '') || undefined;
}
