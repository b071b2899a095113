import type { Call } from '../calls/call.js';
import { splitTarget } from '../calls/wire.js';
import type { MessageField } from './fields.js';
import { idNameOf, isLabelName, namesIdentity, nounIn, plainName } from './vocabulary.js';

/** What a call is about. It tells whose a bare `id` in its request or answer is. */
export interface CallSubject {
  /** `comment` for `POST /issues/1/comments` and for `add_comment`. Empty when the name does not say. */
  noun: string;
  /** For an action on one thing, as in `POST /orders/7/ship`: that thing. */
  target?: { noun: string; id: string };
}

const isId = (segment: string): boolean => /\d/.test(segment) && !/^v\d/.test(segment);

export function subjectOf({
  tool,
  protocol,
  request,
}: Pick<Call, 'tool' | 'protocol' | 'request'>): CallSubject {
  const segments = protocol.name === 'http' ? splitTarget(request.target)[0].split('/') : [];
  const fromPath =
    segments
      .filter((segment) => !isId(segment))
      .map(nounIn)
      .findLast(Boolean) ?? '';
  const noun = (tool.includes(' /') ? '' : nounIn(tool)) || fromPath;
  const [collection = '', id = '', action = ''] = segments.slice(-3);
  return { noun, target: isId(id) && !action.endsWith('s') ? { noun: nounIn(collection), id } : undefined };
}

/** The value by which the object that holds a field is told from others. */
export function ownerOf({ siblings }: MessageField): string | undefined {
  return (
    siblings.find(({ name }) => idNameOf(name)?.noun === '') ??
    siblings.find(({ name }) => namesIdentity(name))
  )?.value;
}

/** The nearest list above a field, and the field's place in it: `lines,1`. */
export function itemOf({ path }: MessageField): string | undefined {
  const at = path.findLastIndex((step) => typeof step === 'number');
  return at === -1 ? undefined : path.slice(Math.max(0, at - 1), at + 1).join();
}

/** The name or title of the object that holds a field. */
export function ownerNameOf({ siblings }: MessageField): string | undefined {
  const has = (wanted: string): boolean => siblings.some(({ name }) => plainName(name) === wanted);
  // In `{ id, user_id, user_name }` the name is the user's.
  const isAnothers = (name: string): boolean => {
    const whose = /^(.+)_[a-z]+$/.exec(plainName(name))?.[1];
    return whose !== undefined && has('id') && has(`${whose}_id`);
  };
  return siblings.find(
    ({ name, form, value }) => form === 'text' && value !== '' && isLabelName(name) && !isAnothers(name),
  )?.value;
}

/** The message that is being renamed. */
export interface RenamedCall {
  position: number;
  subject: CallSubject;
}

/** The names in the object that holds a field. Objects of one type have the same. */
export function shapeOf({ siblings }: MessageField): string {
  return siblings.map(({ name }) => name).join();
}
