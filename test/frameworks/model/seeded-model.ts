import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { startApi } from '../../support/api.js';
import { mulberry32 } from '../../support/gate-simulation.js';
import { DIALECTS, type Said, type ToolCall } from './dialects.js';

/** One way to do a task: the calls of each reply, in turn. */
type Path = ToolCall[][];
/** For each thing that a user or another agent may say, the paths that the model chooses from. */
export type Script = Record<string, Path[] | ((conversation: Said[]) => Path[])>;

export const call = (name, args = {}): ToolCall => ({ name, args });

const SEED = 1;
const ASIDES = ['', 'One moment.', 'Let me look into that.'];
const OPENINGS = ['Done:', 'Here is the outcome:', 'That gave me'];

/** The next calls of each path that begins with the calls made so far. None means that the path has ended. */
function nextSteps(paths: Path[], made: ToolCall[]): ToolCall[][] {
  return paths.flatMap((path) =>
    [...path, []].filter((_, at) => isDeepStrictEqual(path.slice(0, at).flat(), made)),
  );
}

/**
 * A model on loopback that picks among the paths of its `script`, and among wordings. It ends by quoting the last
 * result, so that an answer shows what the tools gave. `asked` holds the calls of its replies.
 */
export async function startModel(script: Script) {
  const random = mulberry32(SEED);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];

  function decide(said: Said[]) {
    const [{ user }, ...since] = said.slice(said.findLastIndex((one) => 'user' in one));
    const made = since.flatMap((one) => one.call ?? []);
    const paths = model.script[user.trim()] ?? [];
    const calls = pick(nextSteps(typeof paths === 'function' ? paths(said) : paths, made));
    if (!calls) return undefined;
    const result = since.findLast((one) => 'result' in one)?.result;
    return { calls, text: calls.length > 0 ? pick(ASIDES) : `${pick(OPENINGS)} ${result}` };
  }

  const api = await startApi(({ method, url, json }, response) => {
    const dialect = DIALECTS[url.split('?')[0]];
    if (method !== 'POST' || !dialect) return response.writeHead(404).end();
    const request = json();
    const said = dialect.read(request);
    const decided = decide(said);
    if (!decided) return response.writeHead(400).end(`The script has no path for ${JSON.stringify(said)}`);
    model.asked.push(...decided.calls);
    const newId = () => randomUUID().replaceAll('-', '');
    const calls = decided.calls.map((one) => ({ ...one, id: newId() }));
    const reply = { id: newId(), model: request.model, text: decided.text, calls };
    if (!request.stream) return dialect.whole(reply);
    response.setHeader('content-type', 'text/event-stream');
    for (const event of dialect.events(reply, request)) {
      const name = event.type ? `event: ${event.type}\n` : '';
      response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    return response.end();
  });
  const model = { url: api.url, requests: api.requests, script, asked: [] as ToolCall[] };
  return model;
}
