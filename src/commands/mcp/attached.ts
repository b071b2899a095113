import { Agent, request as httpRequest } from 'node:http';
import { messageOf, ToolreelError } from '../../base/errors.js';
import { catchStopSignals } from '../../base/processes/signals.js';
import { variableFor } from '../../proxy/edges/http/addresses.js';
import { StdioEdge, type Way } from '../../proxy/edges/mcp-stdio/stdio-edge.js';
import { surroundingSession } from '../../proxy/edges/mcp-stdio/surroundings.js';
import { headerPairs, NO_BYTES } from '../../traffic/calls/wire.js';

function listenerOf(name: string): string {
  const variables = surroundingSession();
  const url = variables?.[variableFor({ name })];
  if (url?.startsWith('http://') && URL.canParse(url)) return url;
  if (!variables) {
    throw new ToolreelError(
      'usage',
      `no Toolreel session surrounds this process, so there is no upstream "${name}"`,
      `Start the agent with "toolreel record", "replay" or "run", pass ${variableFor({ name })} on to this server, or add --mode to stand alone.`,
    );
  }
  const known = Object.keys(variables).flatMap(
    (variable) => /^TOOLREEL_URL_(.+)/.exec(variable)?.[1]?.toLowerCase() ?? [],
  );
  throw new ToolreelError(
    'usage',
    `the surrounding session has no upstream "${name}"; it has: ${known.join(', ')}`,
    'List the server under "upstreams:" in toolreel.yaml.',
  );
}

function toListener(url: string, agent: Agent): Way {
  return {
    pass({ method, headers, body }, client) {
      const request = httpRequest(
        url,
        { method, agent, headers: Object.fromEntries(headers) },
        (response) => {
          client.begin({
            status: response.statusCode ?? 502,
            headers: headerPairs(response.rawHeaders),
            body: NO_BYTES,
          });
          response.on('data', (piece: Buffer) => client.write(piece));
          response.on('end', () => client.end()).on('error', () => client.reset());
        },
      );
      request
        .on('error', (error) => client.reset(`Toolreel's session gave no answer: ${messageOf(error)}`))
        .end(body);
      client.onGone(() => request.destroy());
    },
  };
}

/** `toolreel mcp --upstream NAME`: the surrounding session does all the work, and this only carries the messages. */
export async function serveAttached(name: string): Promise<void> {
  const url = listenerOf(name);
  const agent = new Agent({ keepAlive: true, noDelay: true });
  const signals = catchStopSignals();
  await new StdioEdge(toListener(url, agent)).run(signals.received);
  agent.destroy();
  signals.release();
}
