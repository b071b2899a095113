import type { IncomingMessage, ServerResponse } from 'node:http';
import escapeRegExp from 'escape-string-regexp';
import { messageOf } from '../../../base/errors.js';
import { isObject, type JsonObject, stringifyJson, tryParseJson, valueAt } from '../../../base/json/value.js';
import { saysRead } from '../../../traffic/calls/effect.js';
import { COMMAND_PATH } from '../../../traffic/calls/own-tools/commands.js';
import { FUNCTION_PATH, JSON_BODY, READ_ONLY_HEADER } from '../../../traffic/calls/own-tools/functions.js';
import type { Resolver } from '../../../traffic/calls/resolver.js';
import type { Header } from '../../../traffic/calls/wire.js';
import { withJoinedSecrets } from '../../../traffic/secrets/options.js';
import { handleCall } from '../../pipeline.js';
import type { ProxySession } from '../../session/session.js';
import { readBody } from '../http/request-body.js';
import { enclosureOf } from './enclosure.js';
import { fieldsAsWritten } from './messages.js';
import { WrapperClient, type WrapperReply } from './wrapper-client.js';

/** Where a function's wrapper and a command's stand-in send their calls, and the outcomes of their runs. */
export const WRAPPER_ROUTE = /^\/_toolreel\/(functions|commands|runs)\/([^/?]+)$/;

/** Each listener's URL as the caller knows it, with the name that stands for it on disk: ports change from run to run. */
export type ListenerNames = readonly (readonly [url: string, name: string])[];

interface WrapperRequest {
  session: ProxySession;
  incoming: IncomingMessage;
  name: string;
  text: string;
  /** A `fault` says why the wrapper has nothing to send. */
  message: JsonObject;
  reply: WrapperReply;
}

function refuse(reply: WrapperReply, status: number, message: string): void {
  reply(status, JSON.stringify({ error: { type: 'failed', message } }));
}

function serveCall(sent: WrapperRequest, resolver: Resolver): Promise<void> {
  const { session, incoming, name, text, message, reply } = sent;
  const { args = {}, readOnly } = message;
  const isCommand = resolver.upstream.kind === 'command';
  const fault = message.fault ?? (isObject(args) ? undefined : '"args" must be an object');
  const declared: Header[] = typeof readOnly === 'boolean' ? [[READ_ONLY_HEADER, String(readOnly)]] : [];
  const argv = isCommand && valueAt(args, 'argv');
  const written = Array.isArray(argv)
    ? stringifyJson({
        ...(args as JsonObject),
        argv: withJoinedSecrets(argv.map(String), session.plan.secrets.names),
      })
    : fieldsAsWritten(text)('args');
  const request = {
    method: 'POST',
    target: (isCommand ? COMMAND_PATH : FUNCTION_PATH) + name,
    headers: [JSON_BODY, ...declared],
    body: Buffer.from((!fault && written) || '{}'),
  };
  const isGuessedRead = !isCommand && declared.length === 0 && saysRead(name);
  const client = new WrapperClient(session, { isCommand, isGuessedRead }, reply);
  const unusable = fault
    ? { status: 400, message: session.redactor.text(`Toolreel cannot take this call to ${name}: ${fault}`) }
    : undefined;
  return handleCall(
    session,
    {
      resolver,
      request,
      unusable,
      enclosure: enclosureOf(session.runs, incoming),
      transport: (_upstream, _request, cancel) => client.run(cancel),
    },
    client,
  );
}

async function readMessage(
  incoming: IncomingMessage,
  session: ProxySession,
  listeners: ListenerNames,
): Promise<Pick<WrapperRequest, 'text' | 'message'>> {
  try {
    const body = await readBody(incoming, session.plan.project.config.limits.bodyMb * 2 ** 20);
    const text = listeners.reduce(
      (swapped, [url, name]) => swapped.replace(new RegExp(`${escapeRegExp(url)}(?!\\d)`, 'g'), name),
      body.toString() || '{}',
    );
    const message = tryParseJson(text);
    if (isObject(message)) return { text, message };
    throw new Error('the message is not a JSON object');
  } catch (error) {
    const message = { fault: messageOf(error) };
    return { text: JSON.stringify(message), message };
  }
}

/** The edge for the agent's own functions and commands. docs/own-tools.md describes the exchange. */
export async function serveWrapper(
  session: ProxySession,
  [, route, name = '']: RegExpExecArray,
  listeners: ListenerNames,
  incoming: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const reply: WrapperReply = (status, body) => {
    const text = listeners.reduce((swapped, [url, stored]) => swapped.replaceAll(stored, url), body);
    response.writeHead(status, [...JSON_BODY, 'content-length', String(Buffer.byteLength(text))]).end(text);
  };
  const read = await readMessage(incoming, session, listeners);
  if (incoming.errored) return;
  if (route === 'runs') {
    const run = session.runs.find(name);
    return run ? run.finish(read.text, reply) : refuse(reply, 410, 'Toolreel no longer waits for this run.');
  }
  if (session.isClosing) return refuse(reply, 410, 'The session has ended.');
  const resolver = route === 'functions' ? session.plan.functions : session.plan.resolvers.get(name);
  if (!resolver || (route === 'commands' && resolver.upstream.kind !== 'command')) {
    const cause = `"${name}" is no upstream of kind command in this session.`;
    session.tally.findings.add(cause);
    return refuse(reply, 404, cause);
  }
  return serveCall({ session, incoming, name, reply, ...read }, resolver);
}
