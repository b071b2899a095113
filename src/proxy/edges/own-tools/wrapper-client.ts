import type { EventEmitter } from 'node:events';
import { tryParseJson, valueAt } from '../../../base/json/value.js';
import { headerValue, type WireResponse } from '../../../traffic/calls/wire.js';
import type { LiveResponse } from '../../live/dispatcher.js';
import type { ToolRun } from '../../session/open-runs.js';
import type { ProxySession } from '../../session/session.js';
import type { Client } from '../client.js';
import { outcomeMessage, reportedAnswer } from './messages.js';

export type WrapperReply = Parameters<ToolRun['finish']>[1];

export interface WrappedCall {
  isCommand: boolean;
  /** It is a read only by its name, so a write inside it disproves that. */
  isGuessedRead: boolean;
}

/**
 * The agent's end of one call to a function or a command. It is also the way to the live tool: Toolreel tells the
 * wrapper to run it, and the request that reports the outcome gets the answer.
 */
export class WrapperClient implements Client {
  private seq = 0;

  constructor(
    private readonly session: ProxySession,
    private readonly call: WrappedCall,
    private reply: WrapperReply | undefined,
  ) {}

  private answer(status: number, body: string): void {
    this.reply?.(status, body);
    this.reply = undefined;
  }

  numbered(seq: number): void {
    this.seq = seq;
  }

  /** The transport. */
  run(cancel: EventEmitter | undefined): Promise<LiveResponse> {
    const { session, call } = this;
    const seconds = session.plan.project.config.limits.upstreamSeconds;
    return new Promise((resolve, reject) => {
      const end = (): void => {
        clearTimeout(timer);
        session.runs.end(run);
      };
      const fail = (message: string): void => {
        end();
        reject(new Error(message));
      };
      const finish: ToolRun['finish'] = (report, reply) => {
        this.reply = reply;
        const fault = valueAt(tryParseJson(report), 'fault');
        if (typeof fault === 'string') return fail(fault);
        end();
        resolve(reportedAnswer(report, call.isGuessedRead && run.hasWritten));
      };
      const run = session.runs.begin({ seq: this.seq, isCommand: call.isCommand, finish });
      const timer = setTimeout(
        fail,
        seconds * 1000,
        `it did not end in ${seconds} s (limits.upstreamSeconds)`,
      );
      cancel?.once('abort', () => fail('the session ended'));
      this.answer(202, JSON.stringify({ run: run.id }));
    });
  }

  send(response: WireResponse): void {
    const isRefusal = headerValue(response.headers, 'x-toolreel-outcome') !== undefined;
    if (isRefusal) this.answer(response.status, response.body.toString());
    else this.answer(200, outcomeMessage(response));
  }

  reset(): void {
    const error = { type: 'ConnectionResetError', message: 'The connection was reset.' };
    this.answer(200, JSON.stringify({ error }));
  }

  // These answers are whole, never streams.
  begin(): void {
    this.reset();
  }
  write(): void {}
  end(): void {}
  onGone(): void {}
}
