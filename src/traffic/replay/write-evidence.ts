import { firstAbove } from '../../base/bisect.js';
import { objectAt, objectsAt } from '../../base/json/paths.js';
import { parseRequestBody } from '../calls/body.js';
import { pathSaysChange, READ_METHODS, saysChange, saysRead } from '../calls/effect.js';
import { mutationFieldsIn } from '../calls/graphql.js';
import { innerOperations } from '../calls/inner-calls.js';
import { overridingMethods } from '../calls/method-override.js';
import { parsePairs } from '../calls/pairs.js';
import { splitTarget, type WireRequest } from '../calls/wire.js';
import type { MessageField } from '../values/fields.js';
import { answerFields, requestFields } from '../values/messages.js';
import { subjectOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { idNameOf, namesMeasurement } from '../values/vocabulary.js';
import type { ReplayIndex } from './index.js';
import type { RecordedCall } from './recorded.js';
import { answeredOf, answerOf } from './recorded.js';
import { namesCreated } from './world/creation.js';
import { differInOneTake } from './world/differences.js';
import { isCompared } from './world/fit.js';
import { type CallIdentity, isAboutData } from './writes.js';

const MAX_ANSWERS_READ = 20;

/** The id of what the answer is about, if it also says that this was made just now, or made from what was sent. */
function newIdIn(recorded: RecordedCall): { id: string; isNew: boolean } | undefined {
  const { call, response, take } = answeredOf(recorded);
  const fields = response.status < 300 ? answerFields(call.protocol, response) : [];
  const subject = subjectOf(call);
  const sent = new Set(requestFields(call.request).map(({ value }) => value));
  const id = fields.find(
    (field) => idNameOf(field.name) && !namesMeasurement(field.name) && namesCreated(field, fields, subject),
  );
  if (!id || sent.has(id.value) || id.path.some((step) => typeof step === 'number')) return undefined;
  const isMadeNow = ({ name, value }: MessageField): boolean =>
    /creat/i.test(name) && take.clock.isNear(momentIn(value) ?? 0);
  const isKeptText = ({ value, form }: MessageField): boolean =>
    form === 'text' && value !== '' && sent.has(value);
  return { id: id.value, isNew: id.siblings.some((field) => isMadeNow(field) || isKeptText(field)) };
}

/** Whether a read just before the call was answered differently just after it, with no other write between. */
function changedAnotherAnswer({ take, position }: RecordedCall): boolean {
  const at = firstAbove(take.calls, position, (call) => call.position) - 1;
  const upToWrite = (calls: RecordedCall[]): RecordedCall[] => {
    const end = calls.findIndex(({ write }) => write);
    return calls.slice(0, end === -1 ? undefined : end).filter(isCompared);
  };
  const before = upToWrite(take.calls.slice(Math.max(0, at - MAX_ANSWERS_READ), at).reverse());
  return upToWrite(take.calls.slice(at + 1, at + 1 + MAX_ANSWERS_READ)).some((later) => {
    const earlier = before.find(
      ({ subject }) => subject.key === later.subject.key && subject.key !== take.calls[at]?.subject.key,
    );
    return earlier !== undefined && differInOneTake({ mine: answeredOf(later), theirs: answeredOf(earlier) });
  });
}

/** An upstream that is declared `readOnly` may still be sent a mutation, or a method that says a change. */
function changeInside(request: WireRequest): string | undefined {
  const [path, queryText] = splitTarget(request.target);
  const message = {
    request,
    path,
    query: parsePairs(queryText),
    body: parseRequestBody(request.body, request.headers),
  };
  const { query, body } = message;
  if (mutationFieldsIn(message).length > 0) return 'it is a GraphQL mutation';
  if (overridingMethods(message).some((method) => !READ_METHODS.has(method)))
    return 'it asks for a method that writes';
  const items = Array.isArray(body.value) ? objectsAt(body.value) : [objectAt(body.value)];
  const operations = items.flatMap((item) => innerOperations(message, { ...query, ...item }));
  return operations.some(({ tool }) => saysChange(tool)) ? 'it names a change' : undefined;
}

/** What makes a call a write before any answer to it is known, whatever the config says. */
export function writeEvidenceInRequest(
  { tool, protocol }: CallIdentity,
  request: WireRequest,
): string | undefined {
  const { method, target } = request;
  const isPlain = protocol.name === 'http';
  if (isPlain && /^(PUT|PATCH|DELETE)$/.test(method)) return `it is a ${method}`;
  const isNamed =
    (!tool.includes(' /') && saysChange(tool)) || (isPlain && pathSaysChange(splitTarget(target)[0]));
  return isNamed ? 'its name says a change' : changeInside(request);
}

/**
 * What the recordings show that makes a call a write, whatever the config says. It is for whoever would send the call
 * to a live API again, or advise `readOnly` for it. Undefined when nothing does.
 */
export function writeEvidence(index: ReplayIndex, recorded: RecordedCall): string | undefined {
  const { key, tool, protocol } = recorded.subject;
  const all = (index.answers.get(key)?.all ?? []).slice(-MAX_ANSWERS_READ);
  const request = recorded.take.requestAt(recorded.position);
  const isPlain = protocol.name === 'http';
  if (all.some((one) => answerOf(one).status === 201)) return 'it was answered 201 Created';
  const inRequest = writeEvidenceInRequest(recorded.subject, request);
  if (inRequest) return inRequest;
  if ((isPlain && READ_METHODS.has(request.method)) || saysRead(tool) || !isAboutData(recorded.subject))
    return undefined;
  if (all.some((one) => answerOf(one).status === 202)) return 'it was answered 202 Accepted';
  const ids = all.flatMap((one) => newIdIn(one) ?? []);
  if (ids.some(({ id, isNew }) => isNew || id !== ids[0]?.id))
    return 'its answer gives the id of something new';
  return all.some(changedAnotherAnswer) ? 'another call was answered differently after it' : undefined;
}
