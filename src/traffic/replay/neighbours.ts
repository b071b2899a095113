import { distance } from 'fastest-levenshtein';
import { leavesOf } from '../../base/json/leaves.js';
import type { Call } from '../calls/call.js';
import type { RecordedCall } from './recorded.js';

const MAX_FEATURES = 300;
const MAX_FEATURE_LENGTH = 200;
const MAX_CANDIDATES = 24;
const MAX_REMEMBERED = 500;

/** What a call has, by place: `body.query` → `shoes`. */
type Features = Map<string, string>;

function featuresOf({ tool, keyed }: Call): Features {
  const features: Features = new Map([['tool', tool]]);
  for (const { path, value } of leavesOf(keyed, MAX_FEATURES)) {
    const text = String(value);
    const short =
      text.length > MAX_FEATURE_LENGTH
        ? `${text.slice(0, MAX_FEATURE_LENGTH / 2)}${text.slice(-MAX_FEATURE_LENGTH / 2)}`
        : text;
    features.set(path.join('.'), short);
  }
  return features;
}

/** Lower is nearer. Another tool or method weighs more than another argument; a small edit, less than a large one. */
function gap(sent: Features, recorded: Features): number {
  let total = 0;
  for (const place of new Set([...sent.keys(), ...recorded.keys()])) {
    const [a, b] = [sent.get(place), recorded.get(place)];
    if (a === b) continue;
    const share =
      a === undefined || b === undefined
        ? 1
        : distance(a.toLowerCase(), b.toLowerCase()) / Math.max(a.length, b.length);
    total += (place === 'tool' || place === 'method' ? 3 : place.startsWith('path.') ? 2 : 1) * (1 + share);
  }
  return total;
}

/** Finds the recorded call nearest to a miss. Its index is built on the first miss: most runs never need it. */
export class Neighbours {
  private waiting: RecordedCall[] = [];
  private readonly having = new Map<string, RecordedCall[]>();
  /** Misses that are alike have much the same shortlist. */
  private readonly shortlisted = new Map<RecordedCall, Features>();

  add(call: RecordedCall): void {
    this.waiting.push(call);
  }

  private terms(upstream: string, features: Features): string[] {
    return [
      upstream,
      ...[...features].map(([place, value]) => `${upstream} ${place}=${value.trim().toLowerCase()}`),
    ];
  }

  private featuresOfCandidate(recorded: RecordedCall): Features {
    if (this.shortlisted.size > MAX_REMEMBERED) this.shortlisted.clear();
    const features = this.shortlisted.get(recorded) ?? featuresOf(recorded.take.resolve(recorded));
    this.shortlisted.set(recorded, features);
    return features;
  }

  nearest(call: Call): RecordedCall | undefined {
    for (const recorded of this.waiting) {
      for (const term of this.terms(recorded.subject.upstream, featuresOf(recorded.take.resolve(recorded)))) {
        const calls = this.having.get(term);
        if (calls) calls.push(recorded);
        else this.having.set(term, [recorded]);
      }
    }
    this.waiting = [];

    // The rarest shared features say the most, so they fill the shortlist first.
    const features = featuresOf(call);
    const lists = this.terms(call.upstream, features).map((term) => this.having.get(term) ?? []);
    const shortlist = new Set<RecordedCall>();
    for (const calls of lists.sort((a, b) => a.length - b.length)) {
      for (const recorded of calls.slice(-MAX_CANDIDATES / 2))
        if (shortlist.size < MAX_CANDIDATES) shortlist.add(recorded);
    }
    const ranked = [...shortlist].map((recorded) => ({
      recorded,
      gap: gap(features, this.featuresOfCandidate(recorded)),
    }));
    return ranked.sort((a, b) => a.gap - b.gap)[0]?.recorded;
  }
}
