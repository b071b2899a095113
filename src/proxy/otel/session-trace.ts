import {
  type Context,
  defaultTextMapGetter,
  ROOT_CONTEXT,
  type Span,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { valueAt } from '../../base/json/value.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { protocolOfKind } from '../../traffic/calls/protocols.js';
import type { LoggedSession } from '../journal/sessions.js';
import { callSpan } from './call-span.js';
import { wantsContent } from './settings.js';

const propagator = new W3CTraceContextPropagator();

function contextIn(carrier: unknown): Context | undefined {
  const context = propagator.extract(ROOT_CONTEXT, carrier, defaultTextMapGetter);
  return trace.getSpanContext(context) ? context : undefined;
}

/** MCP carries it in the message, since stdio has no headers. */
function incomingContext({ request }: TrajectoryEntry): Context | undefined {
  return contextIn(valueAt(request?.body, 'params', '_meta')) ?? contextIn(request?.headers);
}

/** One session as spans: one for the agent, and one for each call. */
export class SessionTrace {
  spans = 0;
  private agent: Span | undefined;
  private lastEnd: number;
  private readonly withContent = wantsContent();

  constructor(
    private readonly tracer: Tracer,
    private readonly session: LoggedSession,
  ) {
    this.lastEnd = Date.parse(session.startedAt);
  }

  private agentSpan(firstCall: Context | undefined): Span {
    if (this.agent) return this.agent;
    const { id, mode, about, startedAt } = this.session;
    const { TRACEPARENT: traceparent, TRACESTATE: tracestate } = process.env;
    // A pooled session serves many callers, so it belongs in the trace of none of them.
    const caller = about.pooled ? undefined : firstCall;
    const attributes = {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.conversation.id': id,
      'toolreel.mode': mode,
      'toolreel.recordings': about.recordings.length > 0 ? about.recordings : undefined,
    };
    const parent = contextIn({ traceparent, tracestate }) ?? caller ?? ROOT_CONTEXT;
    this.agent = this.tracer.startSpan(
      'invoke_agent',
      { attributes, startTime: new Date(startedAt) },
      parent,
    );
    this.spans++;
    return this.agent;
  }

  /** Moves the clock past a call. One that only the model saw has no times, and stands where the last one ended. */
  timesOf({ startedAt, durationMs = 0 }: TrajectoryEntry): [start: number, end: number] {
    const start = startedAt ? Date.parse(startedAt) : this.lastEnd;
    this.lastEnd = start + durationMs;
    return [start, this.lastEnd];
  }

  add(entry: TrajectoryEntry): void {
    if (entry.outcome === 'dropped') return;
    const incoming = incomingContext(entry);
    const agent = this.agentSpan(incoming);
    const upstream = this.session.about.upstreams.find(({ name }) => name === entry.upstream);
    const { name, kind, attributes } = callSpan(entry, protocolOfKind(upstream?.kind), this.withContent);
    const [startTime, endTime] = this.timesOf(entry);
    const links = incoming ? [{ context: agent.spanContext() }] : [];
    const parent = incoming ?? trace.setSpan(ROOT_CONTEXT, agent);
    const span = this.tracer.startSpan(name, { kind, attributes, startTime, links }, parent);
    if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR });
    if (entry.outcome === 'unrecorded')
      agent.setAttribute('error.type', 'unrecorded').setStatus({ code: SpanStatusCode.ERROR });
    span.end(endTime);
    this.spans++;
  }

  end(closedAt?: string): void {
    this.agent?.end(Math.max(this.lastEnd, closedAt ? Date.parse(closedAt) : 0));
  }
}
