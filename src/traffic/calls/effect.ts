import { remembering } from '../../base/remember.js';
import { wordsOf } from '../../base/text/words.js';

export type Effect = 'read' | 'write';

const words = (list: string): ReadonlySet<string> => new Set(list.split(' '));

const READ_METHODS = words('GET HEAD OPTIONS');
const ALWAYS_READS = words('get search find lookup describe retrieve fetch');
/** Also nouns or ways to change a flag (`page_view`, `/messages/7/read`), so they must lead a longer name. */
const READS_WHEN_LEADING = words('read view show count browse inspect');
/** After a read verb these name what is read: `get_issue`, `list_run_jobs`. */
const CHANGES_OR_NOUNS = words(
  'archive book charge claim commit deploy grant import index invite issue lease lock merge new patch post ' +
    'purchase refund release run saved schedule store transfer trigger upload',
);
const CHANGES = words(
  'add append apply approve assign buy cancel clear close confirm consume create delete dequeue destroy disable ' +
    'drop edit enable execute generate increment insert kill make mark modify move next pay pop publish purge push ' +
    'put rebuild register reindex reject remove rename replace reserve reset restart revoke rotate save sell send ' +
    'set start stop submit subscribe sync take unlock update upsert write and or then',
);

/** What a name plainly says, if anything. Taking a write for a read gives wrong answers; the reverse, only misses. */
const effectOfName = remembering((name: string): Effect | undefined => {
  const action = wordsOf(name.split(/[.:/]|__/).at(-1) ?? '');
  const [leading = ''] = action;
  const leadsWithRead =
    leading === 'list' || ALWAYS_READS.has(leading) || (action.length > 1 && READS_WHEN_LEADING.has(leading));
  if (wordsOf(name).some((word) => CHANGES.has(word) || (!leadsWithRead && CHANGES_OR_NOUNS.has(word))))
    return 'write';
  return leadsWithRead || action.some((word) => ALWAYS_READS.has(word)) ? 'read' : undefined;
});

/** A read when one of the names plainly says so and none says otherwise. */
export function effectOfNames(names: readonly string[]): Effect {
  const said = names.map(effectOfName);
  return said.includes('read') && !said.includes('write') ? 'read' : 'write';
}

export function conventionalEffect(method: string, names: readonly string[]): Effect {
  if (READ_METHODS.has(method)) return 'read';
  return method === 'POST' ? effectOfNames(names) : 'write';
}
