import { type JsonObject, stringifyJson, valueAt } from '../../base/json/value.js';
import type { UnfoldedCall } from '../calls/call.js';
import type { RpcMessage } from '../calls/rpc-message.js';
import { headerValue, withoutHeaders } from '../calls/wire.js';
import type { TakeFile } from '../recordings/format.js';
import { momentAt, requestOf, responseOf } from '../recordings/stored-call.js';
import { SESSION_HEADER } from './eras.js';
import { isQuestion, isReply, isRequest, withMessages } from './messages.js';
import { asksForInput } from './results.js';
import { afterAnswer, Chains, inExactForm, inExpiredSession } from './rounds.js';
import { rpcValuesOf } from './stored.js';
import { isListening, type Thread, Threads, threadOf } from './threads.js';

const SESSION: ReadonlySet<string> = new Set([SESSION_HEADER]);
const FORM_ERRORS: unknown[] = [-32020, -32021, -32022];
const INVALID_PARAMS = -32602;

/** The request as it is looked up, if the server rejected its form. */
function rejectedAs({ sent, request, response, heard }: Thread): JsonObject | undefined {
  const code = valueAt(heard[0]?.value, 'error', 'code');
  const { status, body } = response;
  if (!isRequest(sent)) return undefined;
  const isOfVersion =
    status === 400 && sent.method !== 'server/discover' && /protocol.?version/i.test(body.toString());
  if (FORM_ERRORS.includes(code) || (status === 400 && code === INVALID_PARAMS) || isOfVersion)
    return inExactForm(sent, request.headers);
  if (headerValue(request.headers, SESSION_HEADER)) {
    const hasExpired = status === 404 ? code !== -32601 : status === 400 && /session/i.test(body.toString());
    return hasExpired ? inExpiredSession(sent) : undefined;
  }
  const lacksSession =
    status === 400 && sent.method !== 'server/discover' && /session|initializ/i.test(body.toString());
  return lacksSession ? inExactForm(sent, request.headers) : undefined;
}

function unfoldedCall(thread: Thread, sent: JsonObject, heard: RpcMessage[]): UnfoldedCall {
  const { request, response, asides, end, position } = thread;
  // Replay hands out its own session id, on the handshake alone.
  const headers = sent.method === 'initialize' ? response.headers : withoutHeaders(response.headers, SESSION);
  const hasMessages = heard.length > 0 || (isListening(thread) && response.status === 200);
  const isAnswered = heard.some(({ value }) => isReply(value));
  const head = { ...response, headers, unfinished: response.unfinished && !isAnswered };
  return {
    request: sent === thread.sent ? request : { ...request, body: Buffer.from(stringifyJson(sent)) },
    response: hasMessages ? withMessages(head, heard) : head,
    // A stream that only listens races with nothing, however long it stays open.
    overlaps: isListening(thread) ? 0 : end - position,
    asides,
  };
}

/** Cuts a call at each question that the client answered. Every further part takes the place of an answer. */
function cutAtQuestions(thread: Thread, first: JsonObject, { answers }: Threads): [number, UnfoldedCall][] {
  const questions = thread.heard.filter(({ value }) => isQuestion(value));
  const unanswered = questions.findIndex((question) => !answers.has(question));
  const answered = isRequest(first) ? questions.slice(0, unanswered === -1 ? undefined : unanswered) : [];
  const places = [thread, ...answered.map((question) => answers.get(question) as Thread)].sort(
    (a, b) => a.position - b.position,
  );
  let [sent, start] = [first, 0];
  return places.map(({ position, asides }, index) => {
    const question = answered[index];
    const stop = question ? thread.heard.indexOf(question) + 1 : thread.heard.length;
    const next = places[index + 1]?.position;
    const end = next === undefined ? Math.max(position, thread.end) : next - 1;
    const part = unfoldedCall({ ...thread, position, end, asides }, sent, thread.heard.slice(start, stop));
    if (question) sent = afterAnswer(sent, question.value, (answers.get(question) as Thread).sent);
    start = stop;
    return [position, part];
  });
}

/** The MCP calls of a take, by position, in the form that replay looks them up. `positions` are theirs. */
export function unfold(take: TakeFile, positions: readonly number[]): Map<number, UnfoldedCall> {
  const threads = new Threads(
    positions.flatMap((position) => {
      const [stored, response] = [take.calls[position], responseOf(take, position)];
      if (!stored || !response) return [];
      const values = rpcValuesOf(stored);
      return threadOf({
        position,
        end: position + (stored.overlaps ?? 0),
        upstream: stored.upstream,
        at: momentAt(take, position)?.at,
        request: requestOf(stored),
        sent: values.length === 1 ? (values[0] as JsonObject) : {},
        response,
      });
    }),
  );
  const unfolded = new Map<number, UnfoldedCall>();
  const chains = new Chains();
  for (const thread of threads.all) {
    if (unfolded.has(thread.position)) continue;
    const rejected = rejectedAs(thread);
    if (rejected) {
      unfolded.set(thread.position, { ...unfoldedCall(thread, rejected, thread.heard), isRejected: true });
      continue;
    }
    const sent = chains.continued(thread.sent);
    for (const { value } of thread.heard) if (asksForInput(value)) chains.note(sent, value);
    for (const [position, call] of cutAtQuestions(thread, sent, threads)) unfolded.set(position, call);
  }
  return unfolded;
}
