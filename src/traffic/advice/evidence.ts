import { leavesOf } from '../../base/json/leaves.js';
import { asText } from '../../base/json/value.js';
import type { Call } from '../calls/call.js';
import { namesChange } from '../calls/effect.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { answerOf } from '../replay/recorded.js';
import { writeEvidence } from '../replay/write-evidence.js';
import type { MessageField } from '../values/fields.js';
import { answerFields } from '../values/messages.js';
import { subjectOf } from '../values/subject.js';
import { momentIn } from '../values/times.js';
import { idNameOf, isLabelName, namesMeasurement } from '../values/vocabulary.js';
import { segmentsOf } from './bindings.js';
import {
  isSentence,
  isStatementOfChange,
  namesActOnThing,
  namesAssignment,
  namesPaging,
  namesProse,
  namesQuestion,
} from './habits.js';

/* What a recorded call and its answer show about the call's nature. */

const ACKNOWLEDGEMENT = /^(ok|success|status|result|message|error|code|accepted|sent|queued|ts|body)$/i;

export const fieldsOfAnswer = (recorded: RecordedCall): MessageField[] =>
  answerFields(recorded.subject.protocol, answerOf(recorded)).filter(({ name }) => !namesMeasurement(name));

const textsIn = ({ args }: Call): string[] => leavesOf(args).map(({ value }) => asText(value));

/** The tool's name, or the last word of its path. */
function actionOf(call: Call): string {
  if (!call.configName.includes(' /')) return call.configName;
  return segmentsOf(call).findLast((segment) => !/\d/.test(segment)) ?? '';
}

/**
 * Whether the call stores or sends a text. One that is only taken for a write, such as `POST /translate`, may work its
 * answer out from the text.
 */
export function keepsWhatIsSent(index: ReplayIndex, recorded: RecordedCall): boolean {
  const call = recorded.take.resolve(recorded);
  if (call.kind !== 'tool' || (namesQuestion(actionOf(call)) && !namesChange(actionOf(call)))) return false;
  if (writeEvidence(index, recorded) || namesChange(actionOf(call)) || call.rules.readOnly === false)
    return true;
  const sent = new Set(textsIn(call));
  const fields = fieldsOfAnswer(recorded);
  // `POST /notes` keeps a note, unless it answers in words of its own, as a chat does.
  if (namesProse(actionOf(call))) return fields.every(({ value }) => sent.has(value) || !isSentence(value));
  const isReceipt = ({ name, value, form }: MessageField): boolean =>
    sent.has(value) || form === 'literal' || (ACKNOWLEDGEMENT.test(name) && !/\s.*\s/.test(value));
  return fields.every(isReceipt) || fields.some(({ name, path }) => path.length === 1 && idNameOf(name));
}

/** Whether two searches found the same things, in any order. The scores and the echoed wording may differ. */
export function findSameResults(one: RecordedCall, other: RecordedCall): boolean {
  const resultsOf = (recorded: RecordedCall): string => {
    const asked = textsIn(recorded.take.resolve(recorded));
    const fields = fieldsOfAnswer(recorded).filter(
      ({ value, path }) => path.some((step) => typeof step === 'number') || !asked.includes(value),
    );
    const naming = fields.filter(({ name }) => idNameOf(name) || /^(name|title)$/i.test(name));
    const telling = naming.length > 0 ? naming : fields.filter(({ name }) => !/score|rank/i.test(name));
    return JSON.stringify([answerOf(recorded).status, ...telling.map(({ value }) => value).sort()]);
  };
  return resultsOf(one) === resultsOf(other);
}

/** Whether the call may have changed something, by its name, its args or its answer. */
export function mayChange(index: ReplayIndex, recorded: RecordedCall): boolean {
  const call = recorded.take.resolve(recorded);
  if (call.rules.readOnly === false || call.idempotencyKey || writeEvidence(index, recorded)) return true;
  const { clock } = recorded.take.played;
  const isStamped = ({ name, value, path }: MessageField): boolean =>
    path.length === 1 &&
    /(ed_?at|ed_?on)$/i.test(name) &&
    !/^generat/i.test(name) &&
    clock.isNear(momentIn(value) ?? 0);
  return (
    namesChange(actionOf(call)) ||
    (subjectOf(call).target !== undefined && namesActOnThing(actionOf(call))) ||
    Object.keys(call.args).some(namesAssignment) ||
    textsIn(call).some(isStatementOfChange) ||
    fieldsOfAnswer(recorded).some(isStamped)
  );
}

/** Whether an item of the answer's list has a field just as it was sent, as when a write answers with all that there is. */
function listsWhatWasSent(recorded: RecordedCall, { args }: Call): boolean {
  return fieldsOfAnswer(recorded).some(
    ({ name, value, path }) => path.some((step) => typeof step === 'number') && args[name] === value,
  );
}

/**
 * A write may take a filter and answer with a list too. So the call must name a collection and no action on it, do nothing
 * but pick from it, and have got the same list twice in one take.
 */
function pagesThroughList(index: ReplayIndex, recorded: RecordedCall, call: Call): boolean {
  const names = Object.keys(call.args);
  const isInCollection = segmentsOf(call).slice(0, -1).at(-1)?.endsWith('s') ?? false;
  const isPicking = names.every(namesPaging) && names.some((name) => !/limit/i.test(name));
  const twins = index.answers.get(call.key)?.all.filter(({ take }) => take === recorded.take) ?? [];
  return (
    /^[a-z]+[^su]s$/i.test(actionOf(call)) &&
    !isInCollection &&
    isPicking &&
    twins.length > 1 &&
    twins.every((twin) => findSameResults(twin, recorded))
  );
}

/** What shows that a call which is taken for a write only reads. That nothing shows a change is not enough. */
export function readEvidence(index: ReplayIndex, recorded: RecordedCall): string | undefined {
  const call = recorded.take.resolve(recorded);
  const sent = new Set(textsIn(call));
  const news = fieldsOfAnswer(recorded).filter(
    ({ name, value, path }) =>
      !sent.has(value) && (path.length > 1 || !ACKNOWLEDGEMENT.test(name) || /^result$/i.test(name)),
  );
  if (answerOf(recorded).status !== 200 || news.length === 0) return undefined;
  // `POST /filters` and `POST /quotes` may as well add to such a list.
  if (actionOf(call).endsWith('s') && listsWhatWasSent(recorded, call)) return undefined;
  if (namesQuestion(actionOf(call))) return 'its name asks a question';
  const isList = news.some(
    ({ path, name }) =>
      path.some((step) => typeof step === 'number') && (idNameOf(name) || isLabelName(name)),
  );
  return isList && pagesThroughList(index, recorded, call)
    ? 'it asks for a list, and got the same one twice'
    : undefined;
}
