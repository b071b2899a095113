import { sum } from '../../../base/arithmetic.js';
import { figure, plural } from '../../../base/text/figures.js';
import { say } from '../../../base/text/terminal.js';
import { BackOff } from '../../../proxy/live/back-off.js';
import { MissingCredential } from '../../../proxy/live/credentials.js';
import type { LiveApis } from '../../../proxy/live/live-apis.js';
import type { WireResponse } from '../../../traffic/calls/wire.js';
import { holdsPlaceholder } from '../../../traffic/secrets/placeholder.js';
import { confirm } from '../confirm.js';
import { allowingForState, type Comparison, compareAnswers } from './answers.js';
import { applyCap, type Cap, type Read } from './reads.js';
import type { DriftCheck } from './report.js';

const UNCONFIRMED =
  'its tool is not declared "readOnly: true", and some APIs write by GET; confirm it with --yes';

const failed = (reason: string): Comparison => ({ status: 'failed', details: [reason] });
const isUndeclared = ({ call }: Read): boolean => call.rules.readOnly !== true;

/** Lists the reads that only look like reads, and asks. The cap comes first, so the list is what would be sent. */
async function choose(reads: readonly Read[], options: Cap & { yes?: boolean }): Promise<Read[]> {
  const all = reads.map((read) => ({ ...read }));
  applyCap(all, options);
  const unsure = all.filter((read) => !read.skipped && isUndeclared(read));
  // On a connection every call has the same URL, which would tell the user nothing.
  const lines = new Set(
    unsure.map(({ upstream, call, subject }) =>
      call.protocol.keepsConnection
        ? `${upstream.name}: ${subject}`
        : `${call.request.method} ${upstream.origin}${call.request.target}`,
    ),
  );
  if (unsure.length === 0) return all;
  say(['these calls look like reads, but their tools are not declared read-only:', ...lines].join('\n'));
  if (options.yes || (await confirm('Send them to the live API?'))) return all;
  const declared = reads.map((read) => ({
    ...read,
    skipped: read.skipped ?? (isUndeclared(read) ? UNCONFIRMED : undefined),
  }));
  applyCap(declared, options);
  return declared;
}

/** Sends each distinct read once. */
class Prober {
  readonly prices: number[] = [];
  private readonly answers = new Map<string, WireResponse | Comparison>();
  private readonly backOff = new BackOff();

  constructor(private readonly live: LiveApis) {}

  private async ask({ upstream, call, price }: Read): Promise<WireResponse | Comparison> {
    try {
      const answer = await this.backOff.attempt(upstream, () => this.live.send(upstream, call));
      if (!('reason' in answer) || answer.wasAnswered) this.prices.push(price);
      return 'reason' in answer ? failed(answer.reason) : answer;
    } catch (error) {
      if (!(error instanceof MissingCredential)) throw error;
      return { status: error.isSupplied ? 'failed' : 'skipped', details: [error.message] };
    }
  }

  async check(read: Read): Promise<Comparison> {
    const { identity, call, answers, skipped, isImported } = read;
    if (skipped) return { status: 'skipped', details: [skipped] };
    const answer = this.answers.get(identity) ?? (await this.ask(read));
    this.answers.set(identity, answer);
    if ('details' in answer) return answer;
    const comparison = compareAnswers(call, answers, answer);
    const isRefused = comparison.change === 'status' && [401, 403].includes(answer.status);
    if (isRefused && holdsPlaceholder(call.request))
      return failed(`${call.upstream} refused the credential (${answer.status})`);
    if (isRefused && isImported)
      return failed(`the imported recording lacks the credential (${answer.status})`);
    return read.isAfterWrite ? allowingForState(comparison) : comparison;
  }
}

/** Sends recorded reads again, one at a time, and compares the answers. */
export async function apiDrift(
  reads: readonly Read[],
  live: LiveApis,
  options: Cap & { yes?: boolean },
): Promise<DriftCheck[]> {
  if (reads.length === 0)
    return [{ kind: 'api', status: 'skipped', subject: 'recorded reads', details: ['there are none'] }];
  const prober = new Prober(live);
  const checks: DriftCheck[] = [];
  for (const read of await choose(reads, options))
    checks.push({
      kind: 'api',
      recording: read.recording,
      subject: read.subject,
      ...(await prober.check(read)),
    });
  const { prices } = prober;
  if (prices.length > 0)
    say(`sent ${plural(prices.length, 'read')} live, for ${figure(sum(prices))} credits`);
  return checks;
}
