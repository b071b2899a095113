import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { BinaryView, BodyView, Field, PackedBytes, Text } from '../page.js';
import { useFound } from './found.js';
import { textOfBytes, useItem } from './packs.js';
import { Fold } from './parts.js';
import { amount } from './wording.js';

const LONGEST_COLOURED = 20_000;
/** More than this is slow to lay out, so it waits for a click. */
const FIRST_SHOWN = 50_000;
const BEFORE_MATCH = 500;
const MOST_MARKED = 200;
/** A list up to this long reads better on one line. */
const LONGEST_JOINED = 100;
const JSON_KEY = /^( +)("(?:[^"\\\n]|\\.)*":)/;

const isBinary = (body: BodyView): body is BinaryView => typeof body !== 'string' && 'bytes' in body;

export function startOf(text: BodyView): string {
  if (isBinary(text)) return `${text.mediaType ?? 'binary'}, ${amount(text.bytes)} bytes`;
  return typeof text === 'string' ? text : `${text.start}…`;
}

/** Indented JSON on one line. */
export function oneLine(text: BodyView): string {
  return startOf(text).replace(/\n */g, ' ');
}

function withKeysMarked(text: string): ComponentChildren {
  if (text.length > LONGEST_COLOURED) return text;
  return text.split(/(?<=\n)/).map((line) => {
    const [whole, margin, key] = JSON_KEY.exec(line) ?? [];
    return whole ? [margin, <span class="key">{key}</span>, line.slice(whole.length)] : line;
  });
}

/** A text in which what the search found stands out. */
export function Marked({ text, isJson }: { text: string; isJson?: boolean }): VNode {
  const found = useFound();
  const plain = (part: string): ComponentChildren => (isJson ? withKeysMarked(part) : part);
  const pieces: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: match, index } of found ? text.matchAll(new RegExp(found.pattern, 'gi')) : []) {
    if (pieces.length >= 2 * MOST_MARKED) break;
    pieces.push(plain(text.slice(end, index)), <mark class="found">{match}</mark>);
    end = index + match.length;
  }
  return <>{[...pieces, plain(text.slice(end))]}</>;
}

/** A very long text is shown from its start, or else from just before what was found. */
function Passage({ text, prose }: { text: string; prose?: boolean }): VNode {
  const [isWhole, setWhole] = useState(false);
  const found = useFound();
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => {
    const mark = box.current?.querySelector('mark');
    if (box.current && mark) box.current.scrollTop = mark.offsetTop - box.current.clientHeight / 3;
  }, [text, found]);
  const isLong = !isWhole && text.length > FIRST_SHOWN;
  const match = isLong && found ? text.search(found.pattern) : 0;
  const from = match > FIRST_SHOWN / 2 ? match - BEFORE_MATCH : 0;
  const isJson = /^[[{]\n/.test(text);
  return (
    <>
      <pre ref={box} class={prose && !isJson ? 'prose' : 'code'}>
        {from > 0 && '…'}
        <Marked text={isLong ? text.slice(from, from + FIRST_SHOWN) : text} isJson={isJson} />
      </pre>
      {isLong && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {amount(text.length)} characters
        </button>
      )}
    </>
  );
}

function Bytes({ place }: BinaryView): VNode | null {
  const found = useFound();
  const base64 = useItem<PackedBytes>(place)?.base64;
  if (base64 === undefined) return null;
  const text = textOfBytes(base64);
  const isOnlyInBase64 = found?.isIn(base64) && !found.isIn(text);
  return <Passage text={isOnlyInBase64 ? base64 : text.replace(/(?:[^\P{C}\n]|\ufffd)+/gu, '·')} />;
}

function Binary({ body }: { body: BinaryView }): VNode {
  const isFound = useFound()?.isIn(body);
  return (
    <div>
      <code class="binary">{startOf(body)}</code>
      {body.place && (
        <Fold summary="The text in it" open={isFound}>
          <Bytes {...body} />
        </Fold>
      )}
    </div>
  );
}

function WholeText({ text, prose }: { text: Text; prose?: boolean }): VNode {
  const long = typeof text === 'string' ? undefined : text;
  const unpacked = useItem<string>(long?.place, long?.place && `${long.length} ${long.start}`);
  const whole = unpacked ?? startOf(text);
  const shown = prose && whole.length <= LONGEST_JOINED && whole.startsWith('[\n') ? oneLine(whole) : whole;
  return (
    <>
      <Passage text={shown} prose={prose} />
      {long?.isCut && (unpacked || !long.place) && (
        <p class="note">
          The first {amount((unpacked ?? long.start).length)} of {amount(long.length)} characters. The files
          on disk have the rest.
        </p>
      )}
    </>
  );
}

/** A value in full. It is only ever a text node. */
export function TextBlock({ text, prose }: { text: BodyView; prose?: boolean }): VNode {
  return isBinary(text) ? <Binary body={text} /> : <WholeText text={text} prose={prose} />;
}

/** It opens by itself when the search finds something in it. */
export function FoldedText({ name, text, open, prose }: Field & { open?: boolean; prose?: boolean }): VNode {
  const isFound = useFound()?.isIn(text);
  return (
    <Fold summary={name} open={open || isFound}>
      <TextBlock text={text} prose={prose} />
    </Fold>
  );
}

export function Fields({ fields }: { fields: readonly Field[] }): VNode {
  if (fields.length === 0) return <p class="note">It gave no answer.</p>;
  return (
    <div class="fields">
      {fields.map(({ name, text }) => (
        <div key={name}>
          {name && <h3>{name}</h3>}
          <TextBlock text={text} prose />
        </div>
      ))}
    </div>
  );
}
