import type { VNode } from 'preact';
import { ANSWER_MARKS, answerMarksOf } from '../../../../project/trajectory/wording.js';
import type { Check } from '../../../runs/results.js';
import type { Calls, CallView, ModelView, WireView } from '../page.js';
import { CallHeadline, type HeadlineProps, toneOfCall } from './call-headline.js';
import { useFound } from './found.js';
import { MissCard } from './miss.js';
import { Chip, CopyButton, Fold } from './parts.js';
import { amendRoute } from './route.js';
import { FoldedText, Marked, TextBlock } from './text.js';
import { kindName } from './wording.js';

function originOf(call: CallView): string {
  const { upstream, decision, source, override, raced, via, usage, storedAs } = call;
  const parts = [
    `upstream ${upstream}`,
    decision && `policy: ${decision}`,
    source && `call ${source.call} of take ${source.recording}/${source.take}`,
    storedAs && `stored as ${storedAs}`,
    override && `override: ${override}`,
    raced && 'raced with a write when recorded',
    via && `seen in the ${via}'s own traffic`,
    usage?.whyUnknown,
  ];
  return parts.filter(Boolean).join(' · ');
}

function Wire({ name, wire, open }: { name: string; wire: WireView; open?: boolean }): VNode {
  const isFound = useFound()?.isIn(wire);
  return (
    <Fold summary={name} open={open || isFound}>
      <TextBlock text={wire.head} />
      {wire.body !== undefined && <TextBlock text={wire.body} />}
    </Fold>
  );
}

function Details({ call, address }: { call: CallView; address: string }): VNode {
  const { kind, args, result, request, response, said } = call;
  return (
    <div class="call-body">
      <div class="spread">
        <p class="note grow">
          <Marked text={originOf(call)} />
        </p>
        <CopyButton text={new URL(address, location.href).href} label="Copy this call's link" />
      </div>
      {answerMarksOf(call).map((mark) => (
        <p class="warning">{ANSWER_MARKS[mark]}</p>
      ))}
      {kind !== 'model' && [<h3>Args</h3>, <TextBlock text={args} />]}
      {!said && [<h3>Result</h3>, <TextBlock text={result} />]}
      {request && (
        <Wire
          name={kind === 'model' ? 'Request, without what was sent before' : 'Request'}
          wire={request}
          open={kind === 'model' || response !== undefined}
        />
      )}
      {response && <Wire name="Response" wire={response} open />}
      {said && <FoldedText name="The reply as it came" text={result} />}
    </div>
  );
}

function Words({ said: { told, reasoning, text } }: { said: ModelView }): VNode {
  return (
    <div class="words">
      {told.map((message) =>
        message.role === 'system' ? (
          <FoldedText name="Instructions" text={message.text} prose />
        ) : (
          <div class="told">
            <h3>{message.role === 'user' ? 'Prompt' : 'Given as its own earlier words'}</h3>
            <TextBlock text={message.text} prose />
          </div>
        ),
      )}
      {reasoning && <FoldedText name="Reasoning" text={reasoning} prose />}
      {text && <TextBlock text={text} prose />}
    </div>
  );
}

interface CallProps extends HeadlineProps {
  /** The link to this call. */
  address: string;
  failures: Check[];
  /** The address points at it. */
  isTarget: boolean;
  isFound: boolean;
  /** It is the match that the search has stepped to. */
  isCurrentMatch: boolean;
  record: Calls['record'];
}

/** The one view of a call. */
export function CallRow(props: CallProps): VNode {
  const { call, address, failures, isTarget, isFound, isCurrentMatch, record } = props;
  const faults = failures.filter(({ name }) => name !== 'recorded' || !call.miss);
  const tone = call.miss ? 'miss' : faults.length > 0 ? 'block' : toneOfCall(call);
  // Words are on show anyway, and the raw traffic would only repeat them.
  const isFoundInWords = useFound()?.isIn(call.said);
  return (
    <li
      class={`call ${call.kind} ${tone}`}
      id={`call-${call.seq}`}
      aria-current={isTarget || isCurrentMatch}
      data-found={isFound || undefined}
    >
      <a class="seq" href={address} aria-label={`Link to call ${call.seq}`}>
        {call.seq}
      </a>
      <Fold
        summary={<CallHeadline {...props} />}
        open={(isTarget && !call.miss) || (isCurrentMatch && !isFoundInWords)}
        onPress={(isOpen) => amendRoute({ call: isOpen ? String(call.seq) : undefined })}
      >
        <Details call={call} address={address} />
      </Fold>
      {call.said && <Words said={call.said} />}
      {call.remark && <p class="remark">{call.remark}</p>}
      {faults.map(({ name, reason }) => (
        <p class="fault block">
          <Chip tone="block">{kindName(name)}</Chip> {reason}
        </p>
      ))}
      {call.miss && <MissCard miss={call.miss} record={record} />}
    </li>
  );
}
