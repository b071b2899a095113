import { remembering } from '../../base/remember.js';
import { wordsOf } from '../../base/text/words.js';
import type { Call } from './call.js';

export type Effect = 'read' | 'write';

const words = (list: string): ReadonlySet<string> => new Set(list.split(' '));

export const READ_METHODS = words('GET HEAD OPTIONS');
const ALWAYS_READS = words('get search find lookup describe retrieve fetch');
/** Also nouns or ways to change a flag (`page_view`, `/messages/7/read`), so they must lead a longer name. */
const READS_WHEN_LEADING = words('read view show count browse inspect');
/** They open with a read verb, but name a thing that a POST would create. */
const THING_NAMED_LIKE_READ =
  /^(search (alert|job|index|profile|template|subscription)|lookup table|read (receipt|marker)s?|view (count|event)|list .* for (sale|rent)|count vote|show (notification|alert|dialog|toast)|(git|repo|remote) fetch)$/;
/** `list` is a verb before these, as before a plural. `list_item` may well put an item on a list, or up for sale. */
const COLLECTIONS = words(
  'all dir directory folder history inventory stock data metadata media people staff children content ' +
    'activity feedback usage mail inbox',
);

/** Verbs that are hardly ever a noun, so they say a change even alone in a path. */
const PLAIN_CHANGES = words(
  'activate add append approve assign cancel confirm consume create deactivate decrement delete dequeue destroy ' +
    'decr disable enable enqueue erase execute flush incr increment insert kill logout modify publish purge reboot rebuild ' +
    'reindex reject remove rename reset restart revoke rotate send shutdown stop submit subscribe terminate toggle ' +
    'truncate unassign unlock unpublish unsubscribe update upsert wipe',
);
/** Alone, these are as often a noun, a name or a page: `/pulls/7/merge`, `/users/mark`, `/orders/7/edit`. */
const CHANGES_BEFORE_OBJECT = words(
  'answer apply ban buy clear close drop edit forward generate kick leave make mark move pay pin place pop push put ' +
    'register replace reserve save sell set start sync take unban unpin write',
);
/** Of those, the ones that are verbs before a plural too. The others then name a list: `push_mirrors`, `buy_orders`. */
const CHANGES_BEFORE_PLURAL = words('apply clear edit generate mark put replace save set write');
/** After a read verb these name what is read: `get_refund`. Before one thing, they say a change: `refund_order`. */
const CHANGES_OR_RECORDS = words(
  'archive book charge claim deploy grant import invite lock merge post purchase refund transfer trigger upload',
);
const CHANGES_OR_NOUNS = words('commit index issue lease new patch release run saved schedule store');
/** They join two actions, or move a cursor. */
const NO_PLAIN_READ = words('and or then next');

/** After a verb, these make the name of a record about it: `delete_status`, `start-time`. */
const RECORD_OF_CHANGE = words(
  'history log logs time times date dates count queue request requests policy policies reason reasons preview ' +
    'info stats options result results form on ons',
);
/** These make or end such a record itself: `create_request`, `set_time`, `clear_history`. */
const CHANGES_TO_RECORDS = words('add approve clear create flush purge remove send set submit wipe');
/** After a word that is a noun as well, these end the name of a thing: `close_price`, `pay_period`. */
const THING_AFTER_NOUN = words('price period summary details url page id name type');
/** These act on a cart, an order or the whole site. Elsewhere they are names: `/services/checkout`. */
const CHANGE_OF_ITS_OWN =
  /(?:^|\/(?:api|shop|store|cart|basket|order|v\d+|\d+|(?:cart|basket|order)s\/[^/]+))\/(?:check-?out|buy|pay|sign-?out|log-?off)$/i;
/** Git's `fetch` changes a clone, and a POST to a bare `/list` may make one. */
const READ_OR_CHANGE = /(?<!\/(?:vectors|records|documents))\/fetch$|^(?:\/api)?(?:\/v\d+)?\/list$/i;
/** Older APIs write the verb and its object as one word. */
const JOINED_CHANGE =
  /^(?:send|add|create|delete|remove|cancel|update)(?:sms|e?mail|message|msg|user|order|item|file|all)s?$/;
const ASKS_ABOUT_CHANGE = words('can is has last latest check list');
/** What follows these in a path is somebody's text, whatever it spells. */
const BEFORE_DATA = words('search wiki docs doc words word define topics blob tree raw contents package');
const STATIC_FILE = /\.(?!(?:json|xml|php|aspx?|cgi|do)$)(?:[a-z]{2,4}|woff2|mp\d)$/;

/** `grant-35da3ce6` and `deploy-2027-01-04` are things with a made-up ending, whatever their first word is. */
const MADE_UP_NAME = /[-_.](?:(?=[a-f]*\d)[\da-f]{6,}|\d{4}-\d\d-\d\d|[a-z]*(?:\d+[a-z]+){2,}\d*)(?:$|[-_.])/;

const actionOf = (name: string): string[] => wordsOf(name.split(/[.:/]|__/).at(-1) ?? '');
const isPlural = (word = ''): boolean => /[^su]s$/.test(word);

function leadsWithRead(name: string): boolean {
  const action = actionOf(name);
  const [leading = '', ...rest] = action;
  if (THING_NAMED_LIKE_READ.test(action.join(' '))) return false;
  if (leading !== 'list')
    return ALWAYS_READS.has(leading) || (rest.length > 0 && READS_WHEN_LEADING.has(leading));
  return rest.length === 0 || rest.some((word) => isPlural(word) || COLLECTIONS.has(word));
}

/** What a name plainly says, if anything. Taking a write for a read gives wrong answers; the reverse, only misses. */
export const effectOfName = remembering((name: string): Effect | undefined => {
  const isLedByRead = leadsWithRead(name);
  const mayChange = (word: string): boolean =>
    PLAIN_CHANGES.has(word) ||
    CHANGES_BEFORE_OBJECT.has(word) ||
    NO_PLAIN_READ.has(word) ||
    (!isLedByRead && (CHANGES_OR_RECORDS.has(word) || CHANGES_OR_NOUNS.has(word)));
  if (wordsOf(name).some(mayChange)) return 'write';
  if (THING_NAMED_LIKE_READ.test(actionOf(name).join(' '))) return undefined;
  const laterWords = actionOf(name).slice(1);
  return isLedByRead || laterWords.some((word) => ALWAYS_READS.has(word)) ? 'read' : undefined;
});

/** A read when one of the names plainly says so and none says otherwise. */
export function effectOfNames(names: readonly string[]): Effect {
  const said = names.map(effectOfName);
  return said.includes('read') && !said.includes('write') ? 'read' : 'write';
}

/** Whether a name says a change so plainly that it outweighs a GET: `sendMessage`, `chat.delete`, `order_cancel`. */
export const saysChange = remembering((name: string): boolean => {
  const action = actionOf(name);
  const [first = '', last = ''] = [action[0], action.at(-1)];
  if (ASKS_ABOUT_CHANGE.has(first) || action.some((word) => ALWAYS_READS.has(word) || word === 'list'))
    return false;
  if (action.length === 1)
    return (
      PLAIN_CHANGES.has(first) ||
      JOINED_CHANGE.test(first) ||
      (name.includes('.') && CHANGES_BEFORE_OBJECT.has(first))
    );
  if (READS_WHEN_LEADING.has(first)) return false;
  if (RECORD_OF_CHANGE.has(last)) return CHANGES_TO_RECORDS.has(first) && !/^ons?$/.test(last);
  // `set_status` changes one, and `sync_status` reports one.
  if (last === 'status') return first === 'set' || first === 'update';
  const mayLeadChange = CHANGES_BEFORE_OBJECT.has(first) || CHANGES_OR_RECORDS.has(first);
  return (
    PLAIN_CHANGES.has(first) ||
    (mayLeadChange &&
      (!(isPlural(last) || THING_AFTER_NOUN.has(last)) || CHANGES_BEFORE_PLURAL.has(first))) ||
    (PLAIN_CHANGES.has(last) && last !== 'update' && last !== 'stop')
  );
});

/** Whether a path ends in a change, or in a change and its object: `/orders/7/delete`, `/orders/delete/7`. */
export function pathSaysChange(path: string): boolean {
  const segments = path.replace(/\.(json|xml|php|aspx?|cgi|do)$/, '').split('/');
  if (CHANGE_OF_ITS_OWN.test(segments.join('/'))) return true;
  const [beforeLast = '', last = ''] = segments.slice(-2);
  const isData =
    /\{|^\d+$/.test(last) ||
    MADE_UP_NAME.test(last) ||
    (STATIC_FILE.test(last) && !PLAIN_CHANGES.has(actionOf(last).join()));
  // `/stop/123` is more often a bus stop.
  const isObjectOfChange = isData || /\d/.test(last) || /^(add|delete|remove|cancel)$/.test(beforeLast);
  const followsChange = isObjectOfChange && beforeLast !== 'stop' && saysChange(beforeLast);
  if (!followsChange && (isData || !saysChange(last))) return false;
  // In `/repos/facebook/create-react-app`, the last two segments are names.
  return segments.at(-3) !== 'repos' && !segments.slice(0, -1).some((segment) => BEFORE_DATA.has(segment));
}

/** What a method and the names of a call say together. Only a GET's tool name is given: its path is judged apart. */
export function conventionalEffect(method: string, names: readonly string[]): Effect {
  if (READ_METHODS.has(method)) return method !== 'OPTIONS' && names.some(saysChange) ? 'write' : 'read';
  return method === 'POST' ? effectOfNames(names) : 'write';
}

/** The effect of a plain HTTP call. `path` has its known parameters in braces, since they are data. */
export function effectOfRequest(method: string, path: string, toolNames: readonly string[]): Effect {
  if (method === 'GET' || method === 'HEAD')
    return pathSaysChange(path) ? 'write' : conventionalEffect(method, toolNames);
  const [beforeLast, last = ''] = path.split('/').slice(-2);
  // `POST /notes/{title}` may well save a note called "search", and `POST /boards/7/list` makes a list.
  const isNoAction =
    last.endsWith('}') ||
    MADE_UP_NAME.test(last) ||
    READ_OR_CHANGE.test(path) ||
    (last === 'list' && /\d$/.test(beforeLast ?? '') && !/^v\d/.test(beforeLast ?? ''));
  return conventionalEffect(method, isNoAction ? toolNames : [...toolNames, last]);
}

/** Whether a name plainly says that it only reads. */
export function saysRead(name: string): boolean {
  return effectOfName(name) === 'read';
}

/** Whether a name has a word that may mean a change. */
export function namesChange(name: string): boolean {
  return effectOfName(name) === 'write';
}

/** A 201 shows that a call which looked like a read made something. What the user declared stands. */
export function effectShownBy(
  { effect, kind, rules, readsWith201 }: Pick<Call, 'effect' | 'kind' | 'rules' | 'readsWith201'>,
  status: number | undefined,
): Effect {
  return status === 201 && kind === 'tool' && rules.readOnly !== true && !readsWith201 ? 'write' : effect;
}
