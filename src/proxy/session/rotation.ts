import type { LoggedCall } from '../journal/logged-call.js';
import type { ProxySession } from './session.js';

export interface RotationLimits {
  idleSeconds?: number;
  sessionCalls?: number;
  /** No one command stands behind the requests that name no session. */
  pooled: boolean;
}

const DEFAULT_IDLE_SECONDS = 900;
const DEFAULT_SESSION_CALLS = 1000;
const MAX_OPEN_SESSIONS = 1000;
/** The journal can drop only closed sessions, so open ones may fill no more than this share of it. */
const OPEN_SHARE_OF_JOURNAL = 0.25;
const ROW_BYTES = 1024;
const SECRETS_HANDED_ON = 64;
const SWEEP_MS = 1000;

export type RetirementCause = 'full' | 'unused';

interface Use {
  lastCall: number;
  bytes: number;
}

/** A named session is carried on under its name; a pooled one under a new id. */
const lineOf = ({ id, plan }: ProxySession): string => (plan.about.pooled ? '' : id);

/** Ends the sessions of a process that runs for weeks, where nobody else would. No call is cut short by it. */
export class Rotation {
  /** The one used longest ago comes first. */
  private readonly uses = new Map<ProxySession, Use>();
  /** By id, for the session that carries on: it must still know the tokens that were handed out before. */
  private readonly secrets = new Map<string, [value: string, placeholder: string][]>();
  private readonly timer = setInterval(() => this.sweep(), SWEEP_MS).unref();
  private openBytes = 0;

  constructor(
    private readonly limits: RotationLimits,
    private readonly journalBytes: number,
    private readonly retire: (session: ProxySession, cause: RetirementCause) => void,
  ) {}

  opened(session: ProxySession): void {
    for (const secret of this.secrets.get(lineOf(session)) ?? []) session.redactor.vault.learn(...secret);
    // Its successor would not have its `never` list, so whoever gave it rules closes it.
    if (Object.values(session.rules).some((rules) => rules?.length > 0)) return;
    this.uses.set(session, { lastCall: performance.now(), bytes: 0 });
    const [oldest] = this.uses.keys();
    if (oldest && this.uses.size > MAX_OPEN_SESSIONS) this.end(oldest, 'unused');
  }

  called({ request, response }: LoggedCall, session: ProxySession): void {
    const use = this.uses.get(session);
    if (!use) return;
    // A request's body is kept twice: as bytes, and as args.
    const bytes = ROW_BYTES + 2 * request.body.length + (response?.body.length ?? 0);
    this.openBytes += bytes;
    this.uses.delete(session);
    this.uses.set(session, { lastCall: performance.now(), bytes: use.bytes + bytes });
    if (session.arrived >= (this.limits.sessionCalls ?? DEFAULT_SESSION_CALLS)) this.end(session, 'full');
    for (const oldest of this.uses.keys()) {
      if (this.openBytes <= this.journalBytes * OPEN_SHARE_OF_JOURNAL) break;
      this.end(oldest, 'full');
    }
  }

  closed(session: ProxySession): void {
    this.openBytes -= this.uses.get(session)?.bytes ?? 0;
    this.uses.delete(session);
  }

  private sweep(): void {
    const idleSince = performance.now() - (this.limits.idleSeconds ?? DEFAULT_IDLE_SECONDS) * 1000;
    for (const [session, { lastCall }] of this.uses) {
      if (lastCall > idleSince) return;
      if (!session.inFlight.isBusy) this.end(session, 'unused');
    }
  }

  private end(session: ProxySession, cause: RetirementCause): void {
    const line = lineOf(session);
    this.secrets.delete(line);
    this.secrets.set(line, session.redactor.vault.latest(SECRETS_HANDED_ON));
    for (const oldest of this.secrets.keys()) {
      if (this.secrets.size <= MAX_OPEN_SESSIONS) break;
      this.secrets.delete(oldest);
    }
    this.closed(session);
    this.retire(session, cause);
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
