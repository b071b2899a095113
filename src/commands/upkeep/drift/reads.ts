import { ownField } from '../../../base/json/paths.js';
import { forbiddingRules, rulingOn } from '../../../project/rules/policy.js';
import type { SessionPlan } from '../../../proxy/session/plan.js';
import type { Call, Upstream } from '../../../traffic/calls/call.js';
import { asksForOwnToken } from '../../../traffic/calls/oauth.js';
import { withOtherReadings } from '../../../traffic/calls/other-readings.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import type { WireResponse } from '../../../traffic/calls/wire.js';
import { isPassingFault } from '../../../traffic/calls/wire.js';
import type { RecordedAnswers } from '../../../traffic/replay/index.js';
import { answerOf, type RecordedCall } from '../../../traffic/replay/recorded.js';
import { writeEvidence } from '../../../traffic/replay/write-evidence.js';
import { isAboutData } from '../../../traffic/replay/writes.js';
import { describeRecordedCall } from '../recordings.js';

/** A recorded read that could be sent again. */
export interface Read {
  recording: string;
  subject: string;
  upstream: Upstream;
  call: Call;
  /** Equal for the same read in several recordings: it is sent once. */
  identity: string;
  /** The newest answers, if possible from before any write; several when the agent polled. */
  answers: WireResponse[];
  /** They belong to a state that the API need not be in today. */
  isAfterWrite: boolean;
  price: number;
  /** Other recorders drop credentials. */
  isImported: boolean;
  /** Why it is not sent. */
  skipped: string | undefined;
}

const saysNothing = (answer: WireResponse): boolean => isPassingFault(answer) || answer.unfinished === true;

function reasonToSkip(call: Call, first: readonly RecordedCall[], setup: SessionPlan): string | undefined {
  if (call.protocol.runsInAgent) return 'only the agent can run it';
  const { config } = setup.project;
  const resolver = setup.resolvers.get(call.upstream) as Resolver;
  if (rulingOn(withOtherReadings(call, call, resolver, forbiddingRules(config)), config).objection)
    return 'the policy does not allow it';
  const evidence = call.kind === 'tool' && writeEvidence(setup.index, first[0] as RecordedCall);
  if (evidence) return `the recording shows it to be a write: ${evidence}`;
  if (first[0]?.take.file.fixture) return 'it comes from a fixture, which holds no request';
  const asks =
    call.keyed.input !== undefined || first.some((one) => call.protocol.resultOf?.(answerOf(one)).isInterim);
  if (first.some(({ take, position }) => take.unfolded.get(position)?.isRejected))
    return 'the server turned down the recorded request';
  if (asks) return 'the server needs more from the client than the one request';
  return first.map(answerOf).every(saysNothing)
    ? 'its recorded answer is a passing error or an open stream'
    : undefined;
}

function readOf(
  { all, runs }: RecordedAnswers,
  setup: SessionPlan,
  pinnedWrites: ReadonlySet<string>,
): Read[] {
  const untouched = runs.get(0)?.at(-1);
  const first = untouched ?? all.filter(({ take }) => take === all.at(-1)?.take);
  const recorded = first[0] as RecordedCall;
  const { take, subject, position } = recorded;
  if (
    subject.effect !== 'read' ||
    subject.kind === 'model' ||
    pinnedWrites.has(`${take.file.id} ${position}`)
  )
    return [];
  const call = take.resolve(recorded);
  const upstream = setup.upstreams.find(({ name }) => name === call.upstream) as Upstream;
  if (upstream.kind === 'model' || call.effect === 'write' || (!isAboutData(call) && !asksForOwnToken(call)))
    return [];
  return [
    {
      recording: take.file.recording,
      subject: describeRecordedCall(recorded),
      upstream,
      call,
      identity: `${upstream.origin} ${call.key}`,
      answers: first.map(answerOf).filter((answer) => !saysNothing(answer)),
      isAfterWrite: !untouched,
      price: ownField(setup.project.config.tools, call.configName)?.price ?? 0,
      isImported: take.file.imported === true,
      skipped: reasonToSkip(call, first, setup),
    },
  ];
}

/** The distinct reads of a recording. A call that either today's or the pinned manifest takes for a write is none. */
export function readsIn(today: SessionPlan, pinned: SessionPlan): Read[] {
  const writes = pinned.index.takes.flatMap(({ calls, file }) =>
    calls.flatMap(({ subject, position }) => (subject.effect === 'write' ? [`${file.id} ${position}`] : [])),
  );
  const pinnedWrites = new Set(writes);
  return [...today.index.answers.values()].flatMap((answers) => readOf(answers, today, pinnedWrites));
}

export interface Cap {
  maxCredits: number;
  maxCalls: number;
}

/** Skips what the cap has no room for. Every tool gets its first call before any gets its second. */
export function applyCap(reads: readonly Read[], { maxCredits, maxCalls }: Cap): void {
  const distinct = new Map(reads.filter(({ skipped }) => !skipped).map((read) => [read.identity, read]));
  const counts = new Map<string, number>();
  const surestFirst = [...distinct.values()].sort((a, b) => Number(a.isAfterWrite) - Number(b.isAfterWrite));
  const ranked = surestFirst.map((read) => {
    const turn = counts.get(read.call.tool) ?? 0;
    counts.set(read.call.tool, turn + 1);
    return { read, turn };
  });
  const over = new Map<string, string>();
  const spent = { credits: 0, calls: 0 };
  for (const { read } of ranked.sort((a, b) => a.turn - b.turn)) {
    if (spent.calls >= maxCalls) over.set(read.identity, `past the cap: --max-calls ${maxCalls}`);
    else if (spent.credits + read.price > maxCredits)
      over.set(read.identity, `past the cap: --max-credits ${maxCredits}`);
    else {
      spent.credits += read.price;
      spent.calls++;
    }
  }
  for (const read of reads) read.skipped ??= over.get(read.identity);
}
