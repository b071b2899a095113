import type { Session } from '../proxy/session.js';
import { describeCounts } from '../report/session.js';
import { say } from '../report/terminal-text.js';

const open = new Set<Session>();

function failOnFindings(): void {
  for (const { id, tally } of open) {
    if (tally.exitCode === 0) continue;
    say(
      [`the session ${id} failed, and was never closed (${describeCounts(tally)})`, ...tally.findings].join(
        '\n',
      ),
    );
    process.exitCode ||= tally.exitCode;
  }
}

/** A miss fails the process even if that exits with the session open. Returns the way to stop watching. */
export function watchUntilClosed(session: Session): () => void {
  if (open.size === 0) process.on('exit', failOnFindings);
  open.add(session);
  return () => {
    open.delete(session);
    if (open.size === 0) process.off('exit', failOnFindings);
  };
}
