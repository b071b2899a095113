import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import type { Call, LoosenedValue } from '../../calls/call.js';
import { unchunked } from '../../calls/conventions/aws-chunks.js';
import { decodeEscapes } from '../../calls/pairs.js';
import { splitTarget } from '../../calls/wire.js';
import { textInBase64 } from '../../secrets/disguises.js';
import type { MessageField } from '../../values/fields.js';
import type { ValuePair } from '../../values/value-pair.js';
import { namesContent, namesSize } from '../../values/vocabulary.js';

/*
 * A store tells the size and the digest of what it was given. When the agent's own text stands in for the recorded
 * one, these follow it:
 *
 *   recorded   PUT /notes/a.txt "Sales rose."   ->   <Key>a.txt</Key><ETag>"d916…"</ETag><Size>11</Size>
 *   sent       PUT /notes/a.txt "Up."           ->   <Key>a.txt</Key><ETag>"cc13…"</ETag><Size>3</Size>
 */

/** No argument has this name. */
const OF_CONTENT = '\0content';

function measuresOf(content: Buffer, source: string): LoosenedValue[] {
  if (content.length === 0) return [];
  const digest = (algorithm: string, lead = ''): Buffer =>
    createHash(algorithm).update(lead).update(content).digest();
  const md5 = digest('md5');
  const measures = {
    size: String(content.length),
    md5: md5.toString('hex'),
    md5InBase64: md5.toString('base64'),
    sha256: digest('sha256').toString('hex'),
    gitBlob: digest('sha1', `blob ${content.length}\0`).toString('hex'),
  };
  return Object.entries(measures).map(([measure, value]) => ({
    name: OF_CONTENT,
    field: `${source} ${measure}`,
    value,
    content: source === 'body' && measure === 'sha256' ? content : undefined,
  }));
}

/** The size and digests of what a write may store, where the agent made up some of it: the whole body, or one field. */
export function contentMeasures({ effect, loosened, request, body }: Call): LoosenedValue[] {
  if (effect !== 'write' || loosened.length === 0) return [];
  const whole = measuresOf(unchunked(request.body, request.headers) ?? request.body, 'body');
  const { value } = loosened.find(({ field }) => namesContent(field)) ?? {};
  if (typeof value !== 'string' || body.format === 'text') return whole;
  return [...whole, ...measuresOf(Buffer.from(textInBase64(value) ?? value), 'field')];
}

const isSize = ({ field }: LoosenedValue): boolean => field.endsWith(' size');

export const isContentMeasure = ({ name }: LoosenedValue): boolean => name === OF_CONTENT;

/** A digest is the content's wherever it stands. A size is only beside a digest of it, or the name that it was put under. */
export function measurePairs(
  { request }: Call,
  own: readonly LoosenedValue[],
  others: readonly LoosenedValue[],
  since: number,
): ValuePair[] {
  const measures = own.filter(isContentMeasure);
  const digests = measures.filter((measure) => !isSize(measure)).map(({ value }) => String(value));
  const fileName = `/${decodeEscapes(splitTarget(request.target)[0].split('/').at(-1) ?? '')}`;
  const isOwn = ({ value }: MessageField): boolean =>
    (value !== '' && `/${value}`.endsWith(fileName)) || digests.some((digest) => value.includes(digest));
  const isOwnSize = ({ name, siblings }: MessageField): boolean => namesSize(name) && siblings.some(isOwn);
  return measures.flatMap(({ field, value, content }) => {
    const other = others.find((one) => isContentMeasure(one) && one.field === field);
    if (!other) return [];
    // A text is swapped where it stands. Other bytes can be swapped only as a whole.
    const isBinary = [content, other.content].some((bytes) => bytes && !isUtf8(bytes));
    const bodies = isBinary && content && other.content ? { from: content, to: other.content } : undefined;
    const pair = { from: String(value), to: String(other.value), name: OF_CONTENT, since, bodies };
    return { ...pair, isAnywhere: () => !isSize(other), standsIn: isSize(other) ? isOwnSize : undefined };
  });
}
