import type { Call } from '../calls/call.js';
import type { RecordedCall } from '../replay/recorded.js';
import { answerOf } from '../replay/recorded.js';
import { answerFields } from '../values/messages.js';
import { subjectOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { namesIdentity, nounIn, plainName } from '../values/vocabulary.js';
import type { ArgDifference } from './arg-differences.js';
import { segmentsOf } from './bindings.js';
import { looksDrawn, namesCreation, shareStem } from './habits.js';
import type { CallPair } from './value-remedies.js';

const actionOf = (call: Call): string =>
  call.tool.includes(' /') ? (segmentsOf(call).at(-1) ?? '') : call.tool;

/** Whether the name is that of the thing that the call writes, and not of one that it refers to. */
function namesWhatIsWritten({ name, field, place, segment }: ArgDifference, call: Call): boolean {
  if (place === 'path') return segment === call.keyed.path.length - 1;
  const nounOf = (text: string): string =>
    nounIn(plainName(text).replace(/(^|_)(name|key|slug|path|handle|uid|uuid|pk|sk)$/, ''));
  const { noun } = subjectOf(call);
  // In `customer.id` and `customer_id`, the id is a customer's.
  const owners = [field, ...name.split('.').slice(0, -1)].map(nounOf).filter((one) => one.length > 1);
  const isItemKey = /^Item\./.test(name) && namesIdentity(field);
  return place === 'args' && (isItemKey || owners.every((owner) => owner === noun));
}

/** Whether the recording shows that the thing was not there before this call. */
function showsCreation(recorded: RecordedCall, call: Call): boolean {
  const response = answerOf(recorded);
  const isMadeNow = answerFields(call.protocol, response).some(
    ({ name, value }) => /creat/i.test(name) && recorded.take.played.clock.isNear(momentIn(value) ?? 0),
  );
  const isToCollection = call.request.method === 'POST' && /^[a-z_-]+s$/i.test(actionOf(call));
  return response.status === 201 || isMadeNow || namesCreation(actionOf(call)) || isToCollection;
}

function wasSentBefore({ take, position }: RecordedCall, value: string): boolean {
  return take.file.calls
    .slice(0, position)
    .some(
      ({ request, response }, at) =>
        response?.status !== 404 &&
        JSON.stringify(request).includes(value) &&
        take.calls.find((call) => call.position === at)?.subject.kind !== 'model',
    );
}

/**
 * An invented name comes from nowhere, has a random part, and names what its write makes. An id from the task does
 * the first two as well, so the write must be seen to create, or each take of one task to store under its own name.
 */
export function isInventedName(difference: ArgDifference, { mine, theirs }: CallPair): boolean {
  const { mine: own, theirs: other } = difference;
  const { call, recorded } = theirs;
  if (typeof own !== 'string' || typeof other !== 'string' || call.effect !== 'write') return false;
  if (!shareStem(own, other) && !(looksDrawn(own) && looksDrawn(other))) return false;
  if (mine.wasShown(own) || theirs.wasShown(other) || wasSentBefore(recorded, other)) return false;
  if (answerOf(recorded).status >= 300) return false;
  // A name in the path is often in the body too.
  const isLastSegment = segmentsOf(call).at(-1) === encodeURIComponent(other);
  if (!isLastSegment && !namesWhatIsWritten(difference, call)) return false;
  const isSameTask = mine.recorded !== undefined && mine.recorded.take.file.case === recorded.take.file.case;
  const stores =
    call.request.method === 'PUT' ||
    /^(put|write|save|store|upload)/i.test(call.configName.includes(' /') ? '' : call.configName) ||
    (call.request.method === 'POST' && isLastSegment && /[a-z]{3}[-_.]/i.test(other));
  return showsCreation(recorded, call) || (isSameTask && stores);
}
