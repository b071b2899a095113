import { EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { preview } from '../../base/json/differences.js';
import { leavesOf } from '../../base/json/leaves.js';
import { wordsOf } from '../../base/text/words.js';
import type { Call } from '../../traffic/calls/call.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { answeredOf, answerOf, type RecordedCall } from '../../traffic/replay/recorded.js';
import { differInOneTake } from '../../traffic/replay/world/differences.js';
import type { MessageField } from '../../traffic/values/fields.js';
import { answerFields } from '../../traffic/values/messages.js';
import { idNameOf } from '../../traffic/values/vocabulary.js';
import { argValuesOf, type RecalledCall, withSources } from './probe.js';

/*
 * A take may have read nothing that its writes change, so its reads pass on a sandbox that was never reset:
 *
 *   take    GET /policies    POST /orders/1/refund
 *   visit   GET /policies    GET /orders/2 -> paid    POST /orders/2/refund    GET /orders/2 -> refunded
 *
 * Only the visit shows that order 2 tells a reset from none. So the `setup` runs once more, and order 2 must be paid.
 */

interface Leftover {
  read: Call;
  write: Call;
}

function afterWrites({ recorded }: RecalledCall, index: ReplayIndex): RecordedCall[] {
  const all = index.answers.get(recorded.subject.key)?.all ?? [];
  return all.filter(({ state, racing }) => state.sum !== recorded.state.sum && !racing);
}

/** Of the first state's reads, one whose answer a write has changed, after those that show its ids. */
export function tellingReads(reads: readonly RecalledCall[], index: ReplayIndex): RecalledCall[] {
  const changesOf = (read: RecalledCall): RecordedCall[] =>
    afterWrites(read, index).filter((later) =>
      differInOneTake({ mine: answeredOf(later), theirs: answeredOf(read.recorded) }),
    );
  const changed = reads.filter((read) => changesOf(read).length > 0);
  // What only a take changed may have been undone by hand since.
  const byVisits = changed.filter((read) => changesOf(read).some(({ take }) => take.file.explored));
  const chains = (byVisits.length > 0 ? byVisits : changed).map((read) => withSources(read, reads));
  return chains.sort((a, b) => a.length - b.length)[0] ?? [];
}

/** Whether a field is as the write would leave it: `status: refunded` for a refund, or a value that it sends. */
function isLeftBy(write: Call, { name, value }: MessageField, read: Call): boolean {
  if (idNameOf(name) || argValuesOf(read).includes(value)) return false;
  const isDone = (word: string): boolean =>
    word.length > 3 && new RegExp(`^${word}\\w?e?d$`, 'i').test(value);
  return (
    wordsOf(write.tool).some(isDone) ||
    leavesOf(write.args).some((sent) => sent.path.at(-1) === name && String(sent.value) === value)
  );
}

/**
 * Where no write changed any read: a take's write whose result an explored read had before it. That is how a sandbox
 * looks that the take left behind, if the API lets the write be repeated.
 */
export function leftoverIn(reads: readonly RecalledCall[], index: ReplayIndex): Leftover | undefined {
  const writes = index.takes
    .flatMap(({ file, calls }) => (file.explored ? [] : calls))
    .filter((one) => one.write && one.answered && answerOf(one).status < 300)
    .map((one) => one.take.resolve(one));
  for (const { call: read, recorded } of reads) {
    if (!recorded.take.file.explored || afterWrites({ call: read, recorded }, index).length === 0) continue;
    const answer = answerOf(recorded);
    const isShown = (write: Call): boolean =>
      answer.status === 404
        ? write.request.method === 'DELETE' && write.request.target === read.request.target
        : answerFields(read.protocol, answer).some((field) => isLeftBy(write, field, read));
    const write = writes.find(
      (one) => argValuesOf(read).some((id) => argValuesOf(one).includes(id)) && isShown(one),
    );
    if (write) return { read, write };
  }
  return undefined;
}

export function notResetError(caseId: string, { read, write }: Leftover): ToolreelError {
  return new ToolreelError(
    'sandbox_differs',
    `${caseId}: the "setup" seems not to reset the sandbox, so nothing that was just explored for this case was kept.\n` +
      `${read.tool} ${preview(read.args, 100)} already shows what ${write.tool} does, and no write changed any answer.`,
    `Make the case's "setup" undo that write. If it is meant to change nothing, record a take that makes this read before it.`,
    { exitCode: EXIT_FINDING },
  );
}
