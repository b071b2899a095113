import type { Journal } from '../../journal/journal.js';
import type { ProxySession } from '../../session/session.js';

const SESSIONS_SEARCHED = 32;
const MAX_AGE_MS = 60_000;

/**
 * A client asks `server/discover` of a second copy of this process, and never of this one. That answer decides the
 * era in which the client speaks, so it joins this session's take.
 */
export function adoptProbe(journal: Journal, session: ProxySession, upstream: string): void {
  const [recording] = session.plan.about.recordings;
  const previous = journal.sessions
    .recent(SESSIONS_SEARCHED)
    .find(
      ({ key, mode, about }) =>
        key !== session.key &&
        mode === 'record' &&
        about.recordings[0] === recording &&
        about.upstreams[0]?.name === upstream,
    );
  const [probe, other] = previous ? journal.calls.read(previous.key) : [];
  if (probe?.tool !== 'server/discover' || other || Date.now() - probe.startedAt > MAX_AGE_MS) return;
  // If the journal cannot be written, the session's own first call reports it.
  session.log.write({ ...probe, seq: ++session.arrived }, 0).catch(() => {});
}
