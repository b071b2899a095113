import { wordsOf } from '../../base/text/words.js';
import { textInBase64 } from '../secrets/disguises.js';
import { PLACEHOLDER_PREFIX } from '../secrets/placeholder.js';
import { momentIn } from '../values/times.js';
import { looksMinted, namesIdentity, plainName } from '../values/vocabulary.js';

/* What a name and its value say about the part that they play in a call. A value that fits no kind is never loosened. */

/** A test on the last word of a name, which says what the value is: `refund_reason` is a reason. */
function endingIn(list: string): (name: string) => boolean {
  const words = new Set(list.split(' '));
  return (name) => {
    const last =
      wordsOf(name).findLast((word) => !/^(\d+|html|md|markdown|plain|raw|s|base64|b64)$/.test(word)) ?? '';
    return words.has(last) || words.has(last.replace(/s$/, ''));
  };
}

function mentioning(list: string): (name: string) => boolean {
  const words = new Set(list.split(' '));
  return (name) => wordsOf(name).some((word) => words.has(word) || words.has(word.replace(/s$/, '')));
}

/** Written for people to read. */
export const namesProse = endingIn(
  'body text message msg comment note reason description desc summary title subject content memo remark detail ' +
    'explanation justification rationale caption headline feedback reply annotation thought html markdown',
);
/** Says what is acted on, for whom, for how much, or what is to be run. */
export const namesChoice = endingIn(
  'to cc bcc from recipient email phone address street line city country destination origin location channel user ' +
    'assignee owner customer account payee amount price total quantity currency state status type kind role action ' +
    'decision priority label tag category product item plan query sql statement command cmd script code expression ' +
    'expr filter selector pattern prompt instruction url file branch',
);
export const namesSearch = endingIn('q query search term keyword text question phrase prompt topic');
/** A list whose order means nothing. */
export const namesSet = endingIn(
  'id tag label field include expand scope recipient attribute type category categories assignee reviewer member ' +
    'permission role event to cc bcc',
);
/** When the call was made, and not when something is to happen. */
export const namesStamp = (name: string): boolean =>
  /(^|_)(ts|timestamp|now)$|(^|_)(sent|created|requested|updated|generated|issued|client)(_|$)/.test(
    plainName(name),
  );
/** A number that an agent acts on. If takes differ in one, they were made in different worlds. */
export const namesStake = mentioning(
  'amount price balance total subtotal cost fee due paid owed quantity qty stock inventory available seat state ' +
    'status code priority version cent usd eur sku account',
);
/** It is money, also in a name such as `remaining_balance`. */
export const namesMoney = mentioning(
  'amount price balance cost fee tax vat discount refund refunded debit salary owed',
);
/** Follows from the bytes of a text. */
export const namesDigest = mentioning('size length bytes sha sha1 sha256 md5 crc32 hash checksum digest');
/** Which machine answered. */
export const namesMachine = mentioning('server served host hostname node pod instance worker shard');
/** As the name of a call: it works something out, and keeps nothing. */
export const namesQuestion = mentioning(
  'query filter calculate calc compute estimate quote preview validate lookup rate stat statistic info ' +
    'history translate geocode convert suggest autocomplete aggregate availability exist count explain',
);
/** As the name of a call about one thing, as in `/leads/7/convert`: it does that to the thing. */
export const namesActOnThing = mentioning('rate convert');
/** As an argument: what is to be stored in the things that the call picks. */
export const namesAssignment = (name: string): boolean =>
  /^\$?(set|unset|updates?|changes|patch)$/i.test(name);
/** As an argument: the call asks for part of a list. */
export const namesPaging = endingIn('q query filter where limit offset page cursor sort');
/** As the name of a write or of its argument: giving this to one thing takes it from another. */
export const namesRanking = mentioning('default primary position reorder rank swap promote');
/** As an id: it stands for whichever thing has that part now. */
export const namesAlias = (id: string): boolean =>
  /^@?(me|self|current|latest|last|default|primary|head|_?all|\*)$/i.test(id);
/** A commit may make its own branch on the way. */
export const namesNewBranch = (name: string): boolean => /^new_branch(_name)?$/.test(plainName(name));
export const namesCreation = mentioning('create new add register provision make');

/** A query or a program does what its words say. */
const CODE =
  /^\s*(select\s.+\sfrom|insert\s+into|update\s+\S+\s+set|delete\s+from|(drop|alter|create|truncate)\s+table|mutation\b)|^\s*[{[]|^\S+\s+--?[a-z]|^[\w.-]+\s*=|\w\(.*[[{=].*\)/is;

export const isStatementOfChange = (text: string): boolean =>
  /(^|[;()])\s*(insert|update|upsert|replace|delete|drop|alter|create|truncate|merge|grant|revoke|set|mutation)(?=[\s{]|$)|^\s*mutation\b|\b(detach\s+delete|delete\s+from|insert\s+into)\b/i.test(
    text,
  );

export function isWording(text: string): boolean {
  return /\p{L}{2}/u.test(text) && !CODE.test(text) && !text.startsWith(PLACEHOLDER_PREFIX);
}

/** Several words, or some text in a script that has no spaces. */
export function isPhrase(text: string): boolean {
  return (
    isWording(text) && /\S\s+\S|[\p{Script=Han}\p{Script=Hiragana}\p{Script=Thai}]{4}|\p{L}[.!?]$/u.test(text)
  );
}

/** A name or an address has few words in lower case. */
export function isSentence(text: string): boolean {
  return isPhrase(text) && (text.match(/(?<=\s)\p{Ll}{2,}/gu) ?? []).length >= 3;
}

/** Some part of it was drawn at random or read off a clock: `report-8f3a1c`, `tmp_1736000000`, a UUID. */
export function looksDrawn(written: string): boolean {
  // Any text looks random in base64, in which etcd has its keys.
  const decoded = textInBase64(written) ?? '';
  const value = /^[ -~]{4,}$/.test(decoded) ? decoded : written;
  if (/\s/.test(value) || value.includes(PLACEHOLDER_PREFIX) || momentIn(value) !== undefined) return false;
  return value
    .split(/[^A-Za-z\d]+/)
    .some((part) => /^\d{6,}$|^[\da-f]{6,}$/.test(part) || (part.length >= 5 && looksMinted(part)));
}

/** What is left of a name without the parts that were drawn for it, if both names have the same form. */
export function shareStem(one: string, other: string): boolean {
  const [mine, theirs] = [one, other].map((name) => name.split(/([^A-Za-z\d]+)/)) as [string[], string[]];
  if (mine.length !== theirs.length || /\s/.test(one)) return false;
  const differing = mine.flatMap((part, at) => (part === theirs[at] ? [] : [part, theirs[at] as string]));
  const isMixed = (part: string): boolean => part.length >= 4 && /\d/.test(part) && /[a-z]/i.test(part);
  return differing.some((part) => looksDrawn(part) || isMixed(part));
}

export const picksTarget = (name: string): boolean => namesIdentity(name) || namesChoice(name);
