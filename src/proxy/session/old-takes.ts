import { statSync } from 'node:fs';
import { reportsFailure } from '../../project/trajectory/reported-failure.js';
import { headerValue, type WireResponse } from '../../traffic/calls/wire.js';
import type { Recording, Take } from '../../traffic/recordings/format.js';
import { takeIds, takePath } from '../../traffic/recordings/read.js';

/** An `awaited` take is another case's, which this run has yet to record. It goes early only if the tools have changed. */
export type FateOfTake = (take: Take, all: readonly Take[]) => 'replaced' | 'awaited' | 'kept';

const REPLACE_ALL: FateOfTake = () => 'replaced';

/** What stays of a recording under `--fresh`: itself with fewer takes, or nothing. */
export function keptOf(recording: Recording, fateOf = REPLACE_ALL): Recording[] {
  const isKept = (take: Take): boolean => fateOf(take, recording.takes) === 'kept';
  const takes = recording.takes.filter(isKept);
  return takes.length > 0 ? [{ ...recording, takes, explored: recording.explored?.filter(isKept) }] : [];
}

interface CallWithStatus {
  upstream: string;
  response?: { status: number } | null;
}

/** A bad key, a rate limit or an outage says nothing of what the API holds. */
function isServed({ response }: CallWithStatus): boolean {
  return !!response && response.status < 500 && ![401, 402, 403, 407, 429].includes(response.status);
}

const ABOUT_CREDENTIALS =
  /auth(?!or(?!iz))|api[ _-]?key|token|credential|signature|log[ _-]?in|sign[ _-]?in|rate[ _-]?limit/i;

/** Google answers a bad key with 400, Slack with 200, and a site with the way to its login page. */
function refusesCredentials({ status, headers, body }: WireResponse): boolean {
  if (status >= 300 && status < 400) return ABOUT_CREDENTIALS.test(headerValue(headers, 'location') ?? '');
  const text = body.toString();
  return ABOUT_CREDENTIALS.test(text) && (status >= 400 || reportsFailure(text, 'read'));
}

interface AnsweredCall {
  upstream: string;
  kind: string;
  request: { method: string; target: string };
  response?: WireResponse | null;
}

/** A wrong base URL, or a key that may not see the data, gets 404 for everything. */
const isSuccess = ({ response }: CallWithStatus): boolean => !!response && response.status < 400;

/** The takes that a recording had when `--fresh` began. */
export class OldTakes {
  /** Oldest first, where the order can be read. */
  readonly replaced: string[];
  readonly awaited: string[];
  private readonly stamps: Map<string, string>;
  private readonly servingUpstreams: Set<string>;
  /** Those on which a call of a replaced take succeeded. */
  private readonly succeedingUpstreams = new Set<string>();
  private readonly failedBefore = new Set<string>();

  /** `recording` is undefined when it cannot be read. */
  constructor(
    private readonly dir: string,
    recording: Recording | undefined,
    fateOf = REPLACE_ALL,
  ) {
    const takes = recording?.takes ?? [];
    const replaced = takes.filter((take) => fateOf(take, takes) === 'replaced');
    this.replaced = recording ? replaced.map(({ id }) => id) : takeIds(dir);
    this.awaited = takes.filter((take) => fateOf(take, takes) === 'awaited').map(({ id }) => id);
    this.stamps = new Map([...this.replaced, ...this.awaited].map((id) => [id, this.stampOf(id)]));
    this.servingUpstreams = new Set(
      takes.flatMap(({ calls }) => calls.filter(isServed).map(({ upstream }) => upstream)),
    );
    for (const call of replaced.flatMap(({ calls }) => calls)) {
      if (isSuccess(call)) this.succeedingUpstreams.add(call.upstream);
      else this.failedBefore.add(`${call.upstream} ${call.request.method} ${call.request.url}`);
    }
  }

  private isNewFailure({ upstream, kind, request: { method, target } }: AnsweredCall): boolean {
    // A client probes for a login or a stream, and expects to be told that there is none.
    if (kind === 'protocol' && method !== 'POST') return false;
    return (
      this.succeedingUpstreams.has(upstream) && !this.failedBefore.has(`${upstream} ${method} ${target}`)
    );
  }

  private stampOf(id: string): string {
    const stats = statSync(takePath(this.dir, id), { throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.mtimeMs}`;
  }

  /** Leaves out those that another process has replaced in the meantime. */
  untouched(ids: readonly string[]): string[] {
    return ids.filter((id) => this.stamps.get(id) === this.stampOf(id));
  }

  /** An upstream that served the old takes, and turned down each of these calls. Logging in is not being served. */
  refusingUpstream(calls: Iterable<AnsweredCall>): string | undefined {
    const [refusing, serving] = [new Set<string>(), new Set<string>()];
    for (const call of calls) {
      if (!call.response) continue;
      const isRefusal = !isServed(call) || refusesCredentials(call.response);
      if (isRefusal || (!isSuccess(call) && this.isNewFailure(call))) refusing.add(call.upstream);
      else if (call.kind !== 'protocol' && (isSuccess(call) || !this.succeedingUpstreams.has(call.upstream)))
        serving.add(call.upstream);
    }
    return [...refusing].find((name) => this.servingUpstreams.has(name) && !serving.has(name));
  }
}
