import { say } from '../../base/text/terminal.js';
import type { ProxySession } from '../../proxy/session/session.js';
import { describeCounts, describeFindings } from '../../proxy/session/wording.js';

const open = new Set<ProxySession>();

function failOnFindings(): void {
  for (const { id, tally } of open) {
    if (tally.exitCode === 0) continue;
    say(
      [
        `the session ${id} failed, and was never closed (${describeCounts(tally)})`,
        ...describeFindings(tally),
      ].join('\n'),
    );
    process.exitCode ||= tally.exitCode;
  }
}

/** A miss fails the process even if that exits with the session open. Returns the way to stop watching. */
export function watchUntilClosed(session: ProxySession): () => void {
  if (open.size === 0) process.on('exit', failOnFindings);
  open.add(session);
  return () => {
    open.delete(session);
    if (open.size === 0) process.off('exit', failOnFindings);
  };
}
