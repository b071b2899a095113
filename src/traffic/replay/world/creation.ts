import { wordsOf } from '../../../base/text/words.js';
import type { Call } from '../../calls/call.js';
import type { WireResponse } from '../../calls/wire.js';
import { splitTarget } from '../../calls/wire.js';
import type { StoredCall } from '../../recordings/format.js';
import type { MessageField } from '../../values/fields.js';
import type { CallSubject } from '../../values/subject.js';
import { momentIn } from '../../values/times.js';
import {
  idNameOf,
  isChosenFor,
  isReceiptNoun,
  looksMinted,
  namesAddress,
  namesHash,
  namesIdentity,
  namesTimeOfCreation,
  nounIn,
  picksExisting,
} from '../../values/vocabulary.js';
import type { AnsweredInTake } from './answered.js';

/** Whether the call made something, whose id its answer may give. */
export function isCreation({ tool, effect, request }: Call, { status }: WireResponse): boolean {
  if (status === 201) return true;
  const name = tool.includes(' /') ? splitTarget(request.target)[0].split('/').slice(-2).join(' ') : tool;
  return effect === 'write' && status < 400 && !picksExisting(name);
}

/** So many calls before a read are searched for the write that made what it reads. */
const CALLS_SEARCHED = 50;

/** A write may answer with nothing, so that a read is the first to show its id: `PUT /roles/app`, `GET /roles/app/id`. */
export function readsSilentCreation({ take, position, call }: AnsweredInTake): boolean {
  if (call.request.method !== 'GET' || picksExisting(call.tool)) return false;
  const { calls } = take.file;
  const pathOf = ({ request }: StoredCall): string => `${splitTarget(request.url)[0]}/`;
  const path = pathOf(calls[position] as StoredCall);
  return calls.slice(Math.max(0, position - CALLS_SEARCHED), position).some((earlier) => {
    const isSilentPut = earlier.request.method === 'PUT' && earlier.response?.status === 204;
    return isSilentPut && earlier.upstream === call.upstream && path.startsWith(pathOf(earlier));
  });
}

/** Whether the field is the id of something that came into being during the take, as an event that a write set off. */
export function isBornInTake(field: MessageField, { take, call }: AnsweredInTake): boolean {
  if (!isBareId(field) || picksExisting(call.tool)) return false;
  const bornAt = momentIn(field.siblings.find(({ name }) => namesTimeOfCreation(name))?.value ?? '');
  return bornAt !== undefined && bornAt >= take.clock.answeredAt(0) - 1000 && take.clock.isNear(bornAt);
}

/** The things that a field lies inside of, less any wrappers: `['customer']` for `data.customer.id`. */
function nounsAbove({ path, name }: MessageField): string[] {
  const above = path.slice(0, Math.max(0, path.lastIndexOf(name)));
  return above.flatMap((step) => (typeof step === 'string' && nounIn(step)) || []);
}

const isBareId = ({ name }: MessageField): boolean => idNameOf(name)?.noun === '';

/**
 * Whether, in a write's answer, the field names what the write made. In
 * `{ "id": 8, "customer_id": 3, "lines": [{ "id": 91 }], "customer": { "id": 3 } }` those are 8 and 91.
 */
export function namesCreated(
  field: MessageField,
  all: readonly MessageField[],
  { noun: subject }: CallSubject,
): boolean {
  const { name, value, form, path, siblings } = field;
  if (namesHash(name) && form !== 'segment' && !/^\d+\.\d/.test(value)) return true;
  // The API allots an address to a new machine or service as it does an id.
  if (namesAddress(name) && /^\d+(\.\d+){3}$/.test(value)) return true;
  const above = nounsAbove(field);
  const hasOwnId = (): boolean => all.some((other) => nounsAbove(other).length === 0 && isBareId(other));
  if (form === 'segment') return nounIn(name) === subject || (path[0] === 'location' && all.at(-1) === field);
  const isOfCreated =
    above.every((noun) => noun === subject) || (above.length === 1 && above[0] !== 'user' && !hasOwnId());
  if (!isOfCreated) return isBareId(field) && above.at(-1) !== 'user' && typeof path.at(-2) === 'number';
  const noun = idNameOf(name)?.noun;
  // A short code, such as a flight's, is as likely to be chosen as minted.
  const mayBeId =
    value.length >= 16 ||
    namesIdentity(name) ||
    nounIn(name) === subject ||
    wordsOf(name).some(isReceiptNoun);
  if (noun === undefined) return mayBeId && looksMinted(value) && nounIn(name) !== 'user';
  const ownIds = siblings.filter((other) => isBareId(other) || idNameOf(other.name)?.noun === subject);
  if (noun === '' || noun === subject || isReceiptNoun(noun)) return true;
  return noun !== 'user' && ownIds.length === 0 && !isChosenFor(noun, subject);
}
