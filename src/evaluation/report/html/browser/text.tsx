import type { ComponentChildren, VNode } from 'preact';
import type { Field, Text } from '../page.js';
import { useItem } from './packs.js';
import { amount } from './wording.js';

const LONGEST_COLOURED = 20_000;
/** A list up to this long reads better on one line. */
const LONGEST_JOINED = 100;
const JSON_KEY = /^( +)("(?:[^"\\\n]|\\.)*":)/;

export function startOf(text: Text): string {
  return typeof text === 'string' ? text : `${text.start}…`;
}

/** Indented JSON on one line. */
export function oneLine(text: Text): string {
  return startOf(text).replace(/\n */g, ' ');
}

function withKeysMarked(text: string): ComponentChildren {
  if (text.length > LONGEST_COLOURED) return text;
  return text.split(/(?<=\n)/).map((line) => {
    const [whole, margin, key] = JSON_KEY.exec(line) ?? [];
    return whole ? [margin, <span class="key">{key}</span>, line.slice(whole.length)] : line;
  });
}

/** A value in full. It is only ever a text node. */
export function TextBlock({ text, prose }: { text: Text; prose?: boolean }): VNode {
  const long = typeof text === 'string' ? undefined : text;
  const unpacked = useItem<string>(long?.place);
  const whole = unpacked ?? startOf(text);
  const shown = prose && whole.length <= LONGEST_JOINED && whole.startsWith('[\n') ? oneLine(whole) : whole;
  const isJson = /^[[{]\n/.test(shown);
  const isCut = long && (unpacked ? unpacked.length < long.length : !long.place);
  return (
    <>
      <pre class={prose && !isJson ? 'prose' : 'code'}>{isJson ? withKeysMarked(shown) : shown}</pre>
      {isCut && (
        <p class="note">
          The first {amount((unpacked ?? long.start).length)} of {amount(long.length)} characters. The trial's
          folder, or the session or take, has the rest.
        </p>
      )}
    </>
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
