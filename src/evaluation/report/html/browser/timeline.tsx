import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Check } from '../../../runs/results.js';
import type { Calls, CallView } from '../page.js';
import { MissCard } from './miss.js';
import { Chip, Fold, useFirst } from './parts.js';
import { amendRoute, callLink, useRoute } from './route.js';
import { oneLine, TextBlock } from './text.js';
import { amount, duration, kindName, type Tone } from './wording.js';

const FIRST_CALLS = 200;

function toneOf({ outcome, status, isError }: CallView): Tone {
  if (outcome === 'unrecorded') return 'miss';
  if (outcome === 'blocked' || outcome === 'failed') return 'block';
  return isError || (status ?? 0) >= 400 ? 'confirm' : 'skipped';
}

function costOf({ credits, usage, durationMs }: CallView): string {
  const parts = [
    credits && `${amount(credits)} ${credits === 1 ? 'credit' : 'credits'}`,
    usage && `${amount(usage.inputTokens)} in, ${amount(usage.outputTokens)} out`,
    usage?.usd && `${amount(usage.usd)} USD`,
    durationMs !== undefined && duration(durationMs / 1000),
  ];
  return parts.filter(Boolean).join(' · ');
}

function originOf({
  upstream,
  effect,
  decision,
  source,
  override,
  raced,
  approximate,
  explored,
  via,
  usage,
}: CallView): string {
  const parts = [
    `upstream ${upstream}`,
    effect,
    decision && `policy: ${decision}`,
    usage?.model,
    source && `call ${source.call} of take ${source.recording}/${source.take}`,
    override && `override: ${override}`,
    approximate && 'approximate: recorded for a call of similar wording',
    explored && 'explored: no agent made this call when it was recorded',
    raced && 'raced with a write when recorded',
    via && `seen in the ${via}'s own traffic`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function Headline({ call }: { call: CallView }): VNode {
  const { tool, args, result, kind, effect, decision = 'allow', outcome, status, isError, error } = call;
  return (
    <>
      <span class="call-head">
        <strong>{tool}</strong>
        {kind !== 'tool' && <Chip>{kind}</Chip>}
        {kind === 'tool' && effect === 'write' && <Chip>write</Chip>}
        {decision !== 'allow' && (
          <Chip tone={decision === 'deny' ? 'block' : 'confirm'}>policy: {decision}</Chip>
        )}
        <span class="note cost">{costOf(call)}</span>
        <Chip tone={toneOf(call)}>
          {[outcome, status, isError && 'error'].filter(Boolean).join(' ') || 'no answer'}
        </Chip>
      </span>
      {kind === 'tool' && args !== '{}' && <code class="line">{oneLine(args)}</code>}
      {kind === 'tool' && !call.miss && <code class="line note">→ {error ?? oneLine(result)}</code>}
    </>
  );
}

interface CallProps {
  call: CallView;
  failures: Check[];
  isTarget: boolean;
  record: Calls['record'];
}

function Call({ call, failures, isTarget, record }: CallProps): VNode {
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isTarget) return;
    item.current?.scrollIntoView({ block: 'nearest' });
    item.current?.querySelector('summary')?.focus({ preventScroll: true });
  }, [isTarget]);
  const address = callLink(useRoute(), call.seq);
  const faults = failures.filter(({ name }) => name !== 'recorded' || !call.miss);
  const tone = call.miss ? 'miss' : faults.length > 0 ? 'block' : toneOf(call);
  return (
    <li ref={item} class={`call ${tone}`} id={`call-${call.seq}`} aria-current={isTarget}>
      <a class="seq" href={address} aria-label={`Link to call ${call.seq}`}>
        {call.seq}
      </a>
      <Fold
        summary={<Headline call={call} />}
        open={isTarget && !call.miss}
        onPress={(isOpen) => amendRoute({ call: isOpen ? String(call.seq) : undefined })}
      >
        <div class="call-body">
          <p class="note">{originOf(call)}</p>
          <h3>Args</h3>
          <TextBlock text={call.args} />
          <h3>Result</h3>
          <TextBlock text={call.result} />
          {call.request && (
            <Fold summary="Request">
              <TextBlock text={call.request} />
            </Fold>
          )}
        </div>
      </Fold>
      {faults.map(({ name, reason }) => (
        <p class="fault block">
          <Chip tone="block">{kindName(name)}</Chip> {reason}
        </p>
      ))}
      {call.miss && <MissCard miss={call.miss} record={record} />}
    </li>
  );
}

/** `target` is the call that a link points at. */
export function Timeline({
  calls,
  record,
  checks = [],
  target,
}: Calls & { checks?: Check[]; target?: number }): VNode {
  const [shown, more] = useFirst(calls, FIRST_CALLS + (target ?? 0));
  if (calls.length === 0) return <p class="note">It made no call.</p>;
  return (
    <>
      <ol class="timeline">
        {shown.map((call) => (
          <Call
            key={call.seq}
            call={call}
            failures={checks.filter(({ seq }) => seq?.includes(call.seq))}
            isTarget={call.seq === target}
            record={record}
          />
        ))}
      </ol>
      {more}
    </>
  );
}
