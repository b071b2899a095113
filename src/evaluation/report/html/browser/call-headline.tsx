import type { VNode } from 'preact';
import { ANSWER_MARKS, answerMarksOf, describeUsage } from '../../../../project/trajectory/wording.js';
import type { CallView } from '../page.js';
import { Chip } from './parts.js';
import { Marked, oneLine, startOf } from './text.js';
import { amount, duration, type Tone } from './wording.js';

export function toneOfCall({ outcome, status, isError, unread }: CallView): Tone {
  if (outcome === 'unrecorded') return 'miss';
  if (outcome === 'blocked' || outcome === 'failed') return 'block';
  return isError || unread || (status ?? 0) >= 400 ? 'confirm' : 'skipped';
}

function costOf({ credits, usage, durationMs }: CallView): string {
  const parts = [
    credits && `${amount(credits)} ${credits === 1 ? 'credit' : 'credits'}`,
    usage && describeUsage(usage),
    durationMs && duration(durationMs / 1000),
  ];
  return parts.filter(Boolean).join(' · ');
}

/** A call that was only seen was neither sent nor replayed by Toolreel, and has no status of its own. */
function endingOf({ outcome, status, isError, via, unread }: CallView): string {
  const isSeen = via && status !== null;
  const words = [!isSeen && outcome, !isSeen && status, isError && 'error', unread && 'not read'];
  return words.filter(Boolean).join(' ') || (isSeen ? '' : 'no answer');
}

function resultLine({ error, gist, result }: CallView): string {
  return error ?? gist ?? oneLine(result);
}

export interface HeadlineProps {
  call: CallView;
  /** The call that it was made for. What that one shows is not said again. */
  host?: CallView;
  /** A model spoke or asked for tools within it. */
  isDelegated?: boolean;
}

export function CallHeadline({ call, host, isDelegated }: HeadlineProps): VNode {
  const { tool, args, kind, effect, decision = 'allow', said, usage, request } = call;
  const name = said?.model ?? usage?.model ?? tool;
  const ending = endingOf(call);
  const hasFailed = toneOfCall(call) !== 'skipped';
  const repeatsArgs = host !== undefined && oneLine(host.args) === oneLine(args);
  const sent = repeatsArgs && request ? startOf(request.head).split('\n')[0] : oneLine(args);
  const showsResult = kind === 'tool' ? !host || resultLine(host) !== resultLine(call) : hasFailed;
  return (
    <>
      <span class="call-head">
        <strong>
          <Marked text={name} />
        </strong>
        {kind !== 'tool' && <Chip>{kind}</Chip>}
        {kind === 'tool' && <span class={`chip effect ${effect}`}>{effect}</span>}
        {isDelegated && <Chip>sub-agent</Chip>}
        {decision !== 'allow' && (
          <Chip tone={decision === 'deny' ? 'block' : 'confirm'}>policy: {decision}</Chip>
        )}
        {answerMarksOf(call).map((mark) => (
          <span class="chip confirm" title={ANSWER_MARKS[mark]}>
            {mark}
          </span>
        ))}
        <span class="note cost">{costOf(call)}</span>
        {ending && <Chip tone={toneOfCall(call)}>{ending}</Chip>}
      </span>
      {kind === 'tool' && sent !== '{}' && sent !== tool && (
        <code class="line">
          <Marked text={sent ?? ''} />
        </code>
      )}
      {showsResult && !call.miss && (
        <code class="line note">
          → <Marked text={call.unread ?? resultLine(call)} />
        </code>
      )}
    </>
  );
}
