// The careful agent as a long-running service: POST an alert, get the diagnosis. OPS_URL is set once, at its start.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { triage } from './triage.mjs';

const server = createServer(async (request, response) => {
  if (request.method !== 'POST') return response.end('ok');
  try {
    response.end(JSON.stringify(await triage(await json(request))));
  } catch (error) {
    response.writeHead(500).end(String(error));
  }
});
server.listen(Number(process.env.PORT ?? 8791), process.env.HOST ?? '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
