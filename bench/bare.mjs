// Bare node:http. With `constant` it is the ceiling; otherwise it is the API that recorders record.
import { createServer } from 'node:http';
import { answerBody } from './workload.mjs';

const [port, mode] = process.argv.slice(2);
const constant = Buffer.from(answerBody('item-0000000'));

createServer((request, response) => {
  let body = '';
  request.on('data', (piece) => {
    body += piece;
  });
  request.on('end', () => {
    const answer = mode === 'constant' ? constant : Buffer.from(answerBody(/item-\d+/.exec(body)?.[0]));
    response
      .writeHead(200, { 'content-type': 'application/json', 'content-length': answer.length })
      .end(answer);
  });
}).listen(Number(port), '127.0.0.1');
