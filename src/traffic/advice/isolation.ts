import { plural } from '../../base/text/figures.js';
import type { ReplayIndex } from '../replay/index.js';
import type { RecordedCall } from '../replay/recorded.js';
import { isCompared } from '../replay/world/fit.js';
import type { MessageField } from '../values/fields.js';
import { requestFields } from '../values/messages.js';
import { idPlaceOf, isSerial } from '../values/serial-ids.js';
import { subjectOf } from '../values/subject.js';
import { idNameOf, isDistinctive, looksMinted } from '../values/vocabulary.js';
import { fieldsOfAnswer } from './evidence.js';
import type { Remedy } from './settings.js';

/** `api.shop.example` and `files.shop.example` are one vendor's. Servers on one machine are told apart by their port. */
function vendorOf(index: ReplayIndex, upstream: string): string {
  const { origin = '' } = index.resolvers.get(upstream)?.upstream ?? {};
  if (!origin) return upstream;
  const { hostname, host } = new URL(origin);
  return /^[\d.]+$|^\[|^[^.]+$/.test(hostname) ? host : hostname.split('.').slice(-2).join('.');
}

/** Whether an answer on one side has a value that only the other side's calls could have told it. */
function sharesValues(index: ReplayIndex, upstream: string): boolean {
  return index.takes.some(({ calls }) => {
    const written = new Map<string, boolean>();
    const told = new Set<string>();
    return calls.filter(isCompared).some((recorded) => {
      const isOwn = recorded.subject.upstream === upstream;
      const sent = requestFields(recorded.take.requestAt(recorded.position)).map(({ value }) => value);
      const answered = fieldsOfAnswer(recorded).map(({ value }) => value);
      for (const value of sent) told.add(`${isOwn} ${value}`);
      const isShared = answered.some(
        (value) => written.get(value) === !isOwn && !told.has(`${isOwn} ${value}`),
      );
      for (const value of recorded.write ? [...sent, ...answered].filter(isDistinctive) : [])
        if (!written.has(value)) written.set(value, isOwn);
      return isShared;
    });
  });
}

/** The things that these fields of a call name. A small number names one only along with its kind. */
function thingsIn(recorded: RecordedCall, fields: readonly MessageField[]): string[] {
  const subject = subjectOf(recorded.take.resolve(recorded));
  return fields.flatMap((field) => {
    const { name, form, value } = field;
    if (!isSerial(value)) return isDistinctive(value) && (idNameOf(name) || looksMinted(value)) ? value : [];
    const noun = (form === 'segment' || idNameOf(name)) && idPlaceOf(field, subject)?.noun;
    return noun ? `${noun} ${value}` : [];
  });
}

/** Whether one side is told to act on a thing that the other shows, as when a payment API refunds a shop's order. */
function actsOnOtherSide(index: ReplayIndex, upstream: string): boolean {
  const calls = index.takes.flatMap((take) => take.calls.filter(isCompared));
  const sentBy = (recorded: RecordedCall): MessageField[] =>
    requestFields({ ...recorded.take.requestAt(recorded.position), headers: [] });
  const isOwn = ({ subject }: RecordedCall): boolean => subject.upstream === upstream;
  const shown = new Set(
    calls
      .filter(({ write }) => !write)
      .flatMap((read) => thingsIn(read, fieldsOfAnswer(read)).map((thing) => `${isOwn(read)} ${thing}`)),
  );
  return calls.some(
    (call) =>
      call.write && thingsIn(call, sentBy(call)).some((thing) => shown.has(`${!isOwn(call)} ${thing}`)),
  );
}

export function isolatedRemedy(index: ReplayIndex, upstream: string): Remedy[] {
  const others = [...index.resolvers.values()]
    .map((resolver) => resolver.upstream)
    .filter(({ name, kind }) => name !== upstream && kind !== 'model');
  const vendor = vendorOf(index, upstream);
  if (others.some(({ name }) => vendorOf(index, name) === vendor)) return [];
  if (sharesValues(index, upstream) || actsOnOtherSide(index, upstream)) return [];
  const evidence = `another vendor than the ${plural(others.length, 'other upstream')}, and no answer shows a write of the other side`;
  return [[{ setting: { key: 'isolated', upstream }, evidence }]];
}
