import type { Call } from '../calls/call.js';
import type { StoredCall } from '../recordings/format.js';
import type { IndexedTake, RecordedCall } from '../replay/recorded.js';
import { answerOf } from '../replay/recorded.js';
import { isCompared } from '../replay/world/fit.js';
import { requestFields } from '../values/messages.js';
import { subjectOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { namesIdentity, nounIn, plainName } from '../values/vocabulary.js';
import type { ArgDifference } from './arg-differences.js';
import { segmentsOf } from './bindings.js';
import { fieldsOfAnswer } from './evidence.js';
import { looksDrawn, namesCreation, namesNewBranch, shareStem } from './habits.js';
import type { CallPair } from './value-remedies.js';

const JUST_NOW_MS = 5000;
const CALLS_SEARCHED = 200;

const requestTexts = new WeakMap<IndexedTake, Map<RecordedCall, string>>();

const actionOf = (call: Call): string =>
  call.tool.includes(' /') ? (segmentsOf(call).at(-1) ?? '') : call.tool;

/** Whether the name is that of the thing that the call writes, and not of one that it refers to. */
function namesWhatIsWritten({ name, field, place, segment }: ArgDifference, call: Call): boolean {
  if (place === 'path') return segment === call.keyed.path.length - 1;
  if (namesNewBranch(field)) return true;
  const nounOf = (text: string): string =>
    nounIn(plainName(text).replace(/(^|_)(name|key|slug|path|handle|uid|uuid|pk|sk)$/, ''));
  const { noun } = subjectOf(call);
  // In `customer.id` and `customer_id`, the id is a customer's.
  const owners = [field, ...name.split('.').slice(0, -1)].map(nounOf).filter((one) => one.length > 1);
  const isItemKey = /^Item\./.test(name) && namesIdentity(field);
  return place === 'args' && (isItemKey || owners.every((owner) => owner === noun));
}

/** `ord_8f3a1c22` is how an API spells the ids that it mints. */
const PREFIXED_ID = /^[a-z]{2,5}_[A-Za-z\d]+$/;

/** `100234` and `ORD-100234` are how a business numbers its records. */
const RECORD_NUMBER = /^#?([A-Z]+[-_]?)?\d{1,9}$/;

/** For each time of creation in the answer, whether it is that of the call. */
function creationTimes(recorded: RecordedCall): boolean[] {
  return fieldsOfAnswer(recorded).flatMap(({ name, value, path }) => {
    const moment = /creat/i.test(name) && path.length <= 2 ? momentIn(value) : undefined;
    return moment === undefined
      ? []
      : Math.abs(recorded.take.played.clock.answeredAt(recorded.position) - moment) < JUST_NOW_MS;
  });
}

/** Whether the recording shows that the thing was not there before this call. */
function showsCreation(recorded: RecordedCall): boolean {
  const action = actionOf(recorded.take.resolve(recorded));
  return answerOf(recorded).status === 201 || creationTimes(recorded).includes(true) || namesCreation(action);
}

/** Whether the call has the form of one that stores a thing under a name of the caller's choice. */
function storesByName(call: Call, isLastSegment: boolean): boolean {
  const { method } = call.request;
  const action = call.configName.includes(' /') ? actionOf(call) : call.configName;
  if (method === 'PUT' || /^(put|write|save|store|upload)/i.test(action)) return true;
  return method === 'POST' && (isLastSegment || /^[a-z_-]+s$/i.test(actionOf(call)));
}

/** The calls that send a value, in order, among those around one call of a take. */
function callsSending({ take, position }: RecordedCall, value: string): RecordedCall[] {
  const texts = requestTexts.get(take) ?? new Map<RecordedCall, string>();
  requestTexts.set(take, texts);
  return take.calls
    .slice(Math.max(0, position - CALLS_SEARCHED), position + CALLS_SEARCHED)
    .filter((call) => {
      if (!isCompared(call)) return false;
      if (!texts.has(call))
        texts.set(
          call,
          requestFields(take.requestAt(call.position))
            .map((field) => field.value)
            .join(' '),
        );
      return texts.get(call)?.includes(value);
    });
}

/** Whether a read was answered without a word of the name that it was asked with. */
export function answersWithout(read: RecordedCall, name: string): boolean {
  const { response } = read.take.file.calls[read.position] as StoredCall;
  return Number(response?.status) < 300 && !JSON.stringify(response).includes(name);
}

/** A client may first ask where a name would live, at another path than that of the thing itself. */
function isPreflight(read: RecordedCall, write: RecordedCall, name: string): boolean {
  const pathOf = (recorded: RecordedCall): string => segmentsOf(recorded.take.resolve(recorded)).join('/');
  const isElsewhere = !pathOf(read).startsWith(pathOf(write));
  return isElsewhere && answersWithout(read, name) && showsCreation(write);
}

/**
 * An invented name comes from nowhere, has a random part, and names what its write makes. An id from the task does
 * the first two as well, so the write must be seen to create, or each take of one task to store under its own name.
 */
export function isInventedName(difference: ArgDifference, { mine, theirs }: CallPair): boolean {
  const { mine: own, theirs: other } = difference;
  if (typeof own !== 'string' || typeof other !== 'string') return false;
  if (!shareStem(own, other) && !(looksDrawn(own) && looksDrawn(other))) return false;
  const sending = callsSending(theirs.recorded, other);
  const recorded = sending.find(({ subject }) => subject.effect === 'write');
  if (!recorded || answerOf(recorded).status >= 300) return false;
  if (mine.wasShown(own) || theirs.wasShown(other)) return false;
  const earlier = sending.slice(0, sending.indexOf(recorded));
  if (earlier.some((read) => !isPreflight(read, recorded, other) && answerOf(read).status !== 404))
    return false;
  // A read that was answered 404 keeps its name, or it would say that any thing at all is missing.
  if (theirs.recorded !== recorded)
    return (
      theirs.call.effect === 'read' &&
      earlier.some(({ subject }) => subject.key === theirs.call.key) &&
      isPreflight(theirs.recorded, recorded, other)
    );
  const { call } = theirs;
  // A name in the path is often in the body too.
  const isLastSegment = segmentsOf(call).at(-1) === encodeURIComponent(other);
  if (!isLastSegment && !namesWhatIsWritten(difference, call)) return false;
  if (showsCreation(recorded)) return true;
  if (RECORD_NUMBER.test(other)) return false;
  // Takes of one case had one input. Takes that name no case may well be about two things.
  const task = recorded.take.file.case;
  const isSameTask =
    mine.recorded !== undefined &&
    mine.recorded.take.file.case === task &&
    (task !== undefined || !PREFIXED_ID.test(other));
  return isSameTask && storesByName(call, isLastSegment) && creationTimes(recorded).length === 0;
}
