import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Verdict } from '../../../runs/results.js';
import { type Tone, VERDICT_LOOKS } from './wording.js';

interface Parent {
  children?: ComponentChildren;
}

export function Panel({
  title,
  note,
  children,
}: Parent & { title: string; note?: ComponentChildren }): VNode {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {note && <div class="note">{note}</div>}
      </header>
      {children}
    </section>
  );
}

export function Chip({ tone = 'skipped', children }: Parent & { tone?: Tone }): VNode {
  return <span class={`chip ${tone}`}>{children}</span>;
}

export function VerdictChip({ verdict }: { verdict: Verdict }): VNode {
  const { sign, word, tone } = VERDICT_LOOKS[verdict];
  return <Chip tone={tone}>{`${sign} ${word}`}</Chip>;
}

export function Stats({ items }: { items: [name: string, value: string, note?: string][] }): VNode {
  return (
    <dl class="stats">
      {items.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
          {note && <dd class="note">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}

interface FoldProps extends Parent {
  summary: ComponentChildren;
  /** It opens whenever this turns true, and only the reader closes it. */
  open?: boolean;
  /** The reader opened or closed it. */
  onPress?(isOpen: boolean): void;
}

/** Its content is drawn only while it is open. */
export function Fold({ summary, open, onPress, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(Boolean(open));
  useLayoutEffect(() => {
    if (open) setOpen(true);
  }, [open]);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button */}
      <summary onClick={() => onPress?.(!isOpen)}>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

/** The first of a long list, and a button for more. */
export function useFirst<T>(items: readonly T[], first: number): [shown: T[], more: VNode | null] {
  const [extra, setExtra] = useState(0);
  const left = items.length - first - extra;
  const more = (
    <button type="button" class="more" onClick={() => setExtra(extra + 4 * (first + extra))}>
      Show more ({left} left)
    </button>
  );
  return [items.slice(0, first + extra), left > 0 ? more : null];
}

export function Table({ heads, rows }: { heads: string[]; rows: ComponentChildren[][] }): VNode {
  const [shown, more] = useFirst(rows, 25);
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {heads.map((head) => (
              <th scope="col">{head}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map(([name, ...cells]) => (
            <tr data-row>
              <th scope="row">{name}</th>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

/** Where the clipboard is closed to the page, the text stays selectable. */
export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): VNode {
  const [copied, setCopied] = useState<string>();
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(text);
  };
  return (
    <button type="button" hidden={!navigator.clipboard} onClick={copy}>
      {copied === text ? 'Copied' : label}
    </button>
  );
}

export function Command({ text }: { text: string }): VNode {
  return (
    <div class="command">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}
