import type { FieldPath, MessageField } from '../../values/fields.js';
import { idPlaceOf } from '../../values/serial-ids.js';
import type { CallSubject } from '../../values/subject.js';
import { subjectOf } from '../../values/subject.js';
import { idNameOf, isLabelName, looksMinted, namesHash, picksExisting } from '../../values/vocabulary.js';
import type { AnsweredInTake } from './answered.js';
import { isBornInTake, isCreation, namesCreated, readsSilentCreation } from './creation.js';

/** An object may keep its name one level down, as Jira's and JSON:API's do. */
const HOLDS_DETAILS = /^(fields|attributes|properties|metadata)$/;
const parentOf = ({ path, name }: MessageField): FieldPath =>
  path.slice(0, Math.max(0, path.lastIndexOf(name)));

/** The places of the objects that have a name or a title. */
function labelledObjects(fields: readonly MessageField[]): Set<string> {
  const parents = fields
    .filter(({ name, value, form }) => form === 'text' && value && isLabelName(name))
    .map(parentOf);
  const holders = parents
    .filter((path) => HOLDS_DETAILS.test(String(path.at(-1))))
    .map((path) => path.slice(0, -1));
  return new Set([...parents, ...holders].map((path) => JSON.stringify(path)));
}

/** Tells, of the ids in one answer, those that the API made up for this take. */
export class IdOrigins {
  readonly subject: CallSubject;
  readonly isCreation: boolean;
  private labelled: Set<string> | undefined;
  hasMintedTime = false;
  /** Some object was there before the call, under another id in each take. */
  foundRebuilt = false;

  constructor(
    readonly answered: AnsweredInTake,
    private readonly fields: readonly MessageField[],
  ) {
    this.subject = subjectOf(answered.call);
    this.isCreation = isCreation(answered.call, answered.response);
  }

  /** An object that both takes have under another id, as when a `setup` builds it anew. */
  private isRebuilt(field: MessageField): boolean {
    const { name, value, form } = field;
    if (form === 'segment') return false;
    this.labelled ??= labelledObjects(this.fields);
    if (!this.labelled.has(JSON.stringify(parentOf(field)))) return false;
    if (picksExisting(this.answered.call.tool)) return false;
    const noun = idNameOf(name)?.noun;
    if (noun === undefined)
      return (name === 'key' && looksMinted(value)) || (namesHash(name) && this.hasMintedTime);
    // `{ order_id, title }` is an order, but `{ id, order_id, title }` only points at one.
    const ownNoun = idPlaceOf({ ...field, name: 'id', path: [...parentOf(field), 'id'] }, this.subject)?.noun;
    return noun === '' || noun === ownNoun;
  }

  isCreated(field: MessageField): boolean {
    return this.isCreation && namesCreated(field, this.fields, this.subject);
  }

  isCreatedSilently(field: MessageField): boolean {
    const isOwnId =
      idNameOf(field.name) !== undefined && field.path.every((step) => typeof step === 'string');
    return isOwnId && readsSilentCreation(this.answered) && namesCreated(field, this.fields, this.subject);
  }

  isMinted(field: MessageField, isCreated: boolean): boolean {
    const isRebuilt = !isCreated && this.isRebuilt(field);
    this.foundRebuilt ||= isRebuilt;
    return isCreated || isRebuilt || isBornInTake(field, this.answered);
  }
}
