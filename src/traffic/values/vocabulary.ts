import { remembering } from '../../base/remember.js';
import { wordsOf } from '../../base/text/words.js';
import { momentIn } from './times.js';

/* What the name of a field or a call says about its value. All such knowledge of APIs' habits stands here. */

const words = (list: string): ReadonlySet<string> => new Set(list.split(' '));

/** Only wrap what a call is about. */
const WRAPPERS = words(
  'data item result value node edge body response payload content text structured record row hit entry element ' +
    'metadata attribute argument param variable input json object resource list member',
);
/** Say what is done, or which part is asked for, and so name no thing. */
const NOT_NOUNS = words(
  'get list search find fetch read view show lookup describe retrieve create add new make post put patch update edit ' +
    'set send submit open close reopen delete remove cancel start stop status state detail info all api v id current',
);
/** Point at a thing without saying of what kind it is. */
const RELATIONS = words(
  'parent child children related duplicate reply source target ref reference from to original previous next last ' +
    'latest first entity subject blocked blocker depend dependency linked of by on',
);
/** In a text, the number after one of these may be anything's id. After another word it is that word's: "step 2". */
const BEFORE_ANY_ID = words(
  'see close closed fix fixe fixed resolve resolved created as is and or ticket issue case task item record entry request',
);
const PEOPLE = words('user assignee owner author creator reviewer poster sender reporter requester agent');
/** One API often has both spellings. */
const IN_FULL = new Map(
  Object.entries({
    repo: 'repository',
    org: 'organization',
    app: 'application',
    doc: 'document',
    msg: 'message',
  }),
);
const ID_WORDS = words('id uid uuid guid iid gid sid oid pk number num no nr arn index accessor');
/** A write with such a name hands out something that was there already. */
const PICKS = words(
  'next pop claim take dequeue lease acquire pick receive poll oldest first latest random any',
);
/** A write gets one of these beside the thing that it makes. */
const RECEIPTS = words(
  'confirmation tracking receipt reference ref locator pnr transaction task job operation event upload',
);
/** A write with such a name chooses among things that are there already. */
const CHOOSES = words('assign reassign route match select choose allocate dispatch checkin');
/** A write may be given one of these, and does not make it on the way. */
const STANDING = words(
  'driver courier carrier warehouse store branch depot seat room table gate slot team queue region zone',
);
/** A number under such a name is an amount, a measure, a setting or a part of a date. */
const QUANTITIES = words(
  'count total sum num quantity qty amount price cost fee tax discount balance credit cent stock inventory available ' +
    'remaining left used capacity size length width height depth weight volume distance score rating rank level ' +
    'priority severity percent percentage progress rate ratio min max avg average mean limit offset page per ' +
    'position line column version revision generation code port timeout ttl interval duration took time ms age ' +
    'year month week day hour minute second attempt retry threshold temperature counter type mode state',
);
const LABELS = words(
  'name title login username email subject slug label summary description body text message',
);

const singular = (word: string): string =>
  word.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|sh)es$|(?<![su])s$/, '');

/** `createdAt`, `created_at` and `X-Created-At` are one name. */
export const plainName = remembering((name: string): string => wordsOf(name).join('_').replace(/^x_/, ''));

/** The kind of thing that a name speaks of: `comment` for `list_issue_comments`. Empty when it names none. */
export const nounIn = remembering((name: string): string => {
  const named = wordsOf(name).map(singular);
  const cut = named.findIndex((word, at) => at > 0 && /^(for|of|by|on|to|in|from|with)$/.test(word));
  const noun = named
    .slice(0, cut === -1 ? undefined : cut)
    .findLast((word) => !NOT_NOUNS.has(word) && !WRAPPERS.has(word));
  return noun && PEOPLE.has(noun) ? 'user' : (IN_FULL.get(noun ?? '') ?? noun ?? '');
});

export const isRelation = (noun: string): boolean => RELATIONS.has(noun);
export const mayPrecedeId = (word: string): boolean => {
  const plain = singular(word.toLowerCase());
  return word === '' || RELATIONS.has(plain) || BEFORE_ANY_ID.has(plain) || idNameOf(word) !== undefined;
};
export const namesQuantity = (name: string): boolean =>
  wordsOf(name).some((word) => QUANTITIES.has(singular(word)));
export const isShownNumber = (idField: string): boolean => /^(number|iid)$/.test(idField);
export const isReceiptNoun = (noun: string): boolean => RECEIPTS.has(noun);
export const isLabelName = (name: string): boolean => LABELS.has(plainName(name).split('_').at(-1) ?? '');
export function picksExisting(callName: string): boolean {
  const said = wordsOf(callName);
  return said.some((word) => PICKS.has(word)) && !said.some((word) => /^(create|grant)$/.test(word));
}
/** Whether a thing that a write's answer names, and that the write is not about, was chosen for it. */
export const isChosenFor = (noun: string, subject: string): boolean =>
  STANDING.has(noun) || CHOOSES.has(subject);

export interface IdName {
  /** Which of a thing's ids it is, as an issue has both an `id` and a `number`. */
  idField: string;
  /** Empty for a bare `id`, which belongs to the object that holds it. */
  noun: string;
}

/** Undefined for a name that is no id's. */
export const idNameOf = remembering((name: string): IdName | undefined => {
  const named = wordsOf(name);
  const idField = singular(named.at(-1) ?? '');
  if (!ID_WORDS.has(idField) || /^(page|phone|line|version)$/.test(named.at(-2) ?? '')) return undefined;
  return { idField, noun: nounIn(named.slice(0, -1).join('_')) };
});

const named = (pattern: RegExp): ((name: string) => boolean) =>
  remembering((name) => pattern.test(plainName(name)));

/** It changes with every answer, and says nothing about the world. */
export const namesMeasurement = named(
  new RegExp(
    [
      '(^|_)(request|req|correlation|trace|span|host|response|debug)_?id$',
      '(^|_)(took|elapsed|latency|duration|uptime)(_time)?(_in)?(_(ms|us|ns|s|secs?|seconds|millis|milliseconds|micros))?$',
      '(^|_)(processing|execution|exec|response|query|q|server|run|search|eval)_time(_in)?(_[a-z]+)?$',
      '^(time_(taken|ms)|expires_in|traceparent)$',
    ].join('|'),
  ),
);

/** An opaque mark of a version or of a place in a list. The API makes it up, and the agent may send it back. */
export const namesTag = named(
  /(^|_)(e_?tag|if_(none_)?match|resource_version|version_id|rev|(create|mod)_revision|(create|modify)_index|cursor|continue|(page|next|continuation|sync)_token)$/,
);

/** Every name under which an entity tag travels is one name. */
export function travellingName(name: string): string {
  const plain = plainName(name);
  return /(^|_)(e_?tag|if_(none_)?match|modify_index|^cas)$/.test(plain) ? 'etag' : plain;
}

/** A time that the API counts forward from its own clock. */
export const namesExpiry = named(/expir|valid_until|not_after|^exp$|(^|_)reset(_at)?$/);
export const namesTimeOfChange = named(/creat|updat|modif|start|finish|enqueu|clos|^(date|today|timestamp)$/);
export const namesTimeOfCreation = named(
  /^(created|creation|inserted)(_(at|on|date|time|timestamp))?$|^create_time$/,
);
export const namesAddress = named(/(^|_)(i_?ps?|ipv4|address(es)?)$/);
export const namesHash = named(/(^|_)(sha|hash|oid|commit|digest|revision|after|before)$/);
export const namesSize = named(/(^|_)(size|length|bytes)$/);
export const namesContent = named(/^(contents?|body|text|data)$/);
export const namesRemark = named(/(^|_)(body|text|message|comment|notes?|memo|description|summary)$/);
export const namesSearchText = named(/^(q|query|keywords?|(search|query)_(query|terms?|text|string))$/);
/** Where a point of a series lies. */
export const namesPointInTime = named(
  /^(t|ts|x|time|timestamps?|date|day|datetime|key|key_as_string|(start|end)(_time)?)$/,
);
export const namesAge = named(/^(age|cells)$/);
export const namesNonce = named(
  /nonce|idempoten|(request|req|correlation|trace|span|call|event|client|run)_?(id|token)$|^(cb|cache_?bust(er)?|rand|random|)$/,
);

/** The agent may draw one of these for each call, but an API also looks things up by them. */
export const namesEventOrCaller = named(/(call|event|client|run)_?id$/);
/** A random value under such a name asks for nothing. Under another, such as `order`, it may. */
export const mayNameNonce = named(
  /^[a-z]{1,3}$|sig|token|salt|stamp|bust|cache|attempt|poll|uniq|seed|marker/,
);

/** The agent picks it, and later calls use it to say which thing they mean. */
export function namesIdentity(name: string): boolean {
  return idNameOf(name) !== undefined || /(^|_)(name|key|slug|path|handle|bucket)$/.test(plainName(name));
}

/** So unlike other values that it is the same thing wherever it stands. */
export function isDistinctive(value: string): boolean {
  if (/^[\d.]+$/.test(value)) return value.length >= 7;
  return value.length >= 12 || (value.length >= 4 && /\d/.test(value) && /[a-z]/i.test(value));
}

/** Looks made by a machine: not a word, an amount or a sentence. */
export function looksMinted(value: string): boolean {
  if (!/^[\w.:/+=~-]{5,}$/.test(value) || !/[a-z]/i.test(value) || momentIn(value) !== undefined)
    return false;
  return /\d/.test(value) || /^[A-Z]{6}$/.test(value) || (value.match(/[a-z][A-Z]/g) ?? []).length >= 3;
}
