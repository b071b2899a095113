import type { Miss } from '../../../project/trajectory/entry.js';
import { findSupplied, replacePlaceholders } from '../../secrets/placeholder.js';
import type { Identities, Identity } from './identities.js';

const MAX_NAMED = 5;

function described({ alias, members }: Identity): string {
  const variable = members.find(({ entry }) => entry.variable)?.entry.variable;
  const { recording, id } = (members.at(-1) as Identity['members'][number]).take;
  return `${alias} (${variable ? `from ${variable}, ` : ''}in ${recording}/${id})`;
}

function recordedIdentities(upstream: string, recorded: string, identities: Identities): Identity[] {
  const found: (Identity | undefined)[] = [];
  replacePlaceholders(recorded, ({ text }) => {
    found.push(identities.withAlias(upstream, text));
    return text;
  });
  return found.filter((identity) => identity !== undefined);
}

function adviceOn({ pool }: Identity, sent: string, identities: Identities): string | undefined {
  if (pool.role === 'value') return undefined;
  const own = recordedIdentities(pool.upstream, sent, identities).find((identity) => identity.pool === pool);
  if (own) return `The nearest one was another caller's. This one is ${described(own)}.`;
  const callers = pool.identities.slice(0, MAX_NAMED).map(described).join(', ');
  const byVariable =
    pool.variables.size > 0
      ? ', or set its variable, for Toolreel too, to a value of its own and send that'
      : '';
  const cause =
    pool.role === 'password'
      ? "A password matches by the variable or the case's input that it was recorded from, and this one is none of"
      : 'Toolreel cannot tell which recorded caller this is';
  return `${cause}: ${callers}. To name one, send its placeholder as the credential${byVariable}.`;
}

/** What a miss should say when a credential sets it apart from the nearest recorded call. */
export function callerAdvice(
  upstream: string,
  differences: Miss['differences'],
  identities: Identities,
): string | undefined {
  for (const { recorded, sent } of differences) {
    if (typeof recorded !== 'string' || !findSupplied(recorded)) continue;
    if (sent === undefined) return 'The nearest one carried a credential: send one, of any value.';
    for (const identity of recordedIdentities(upstream, recorded, identities)) {
      const message = String(sent).includes(identity.alias)
        ? undefined
        : adviceOn(identity, String(sent), identities);
      if (message) return message;
    }
  }
  return undefined;
}
