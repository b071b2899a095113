// Calls a function tool COUNT times, checks each result, and prints the seconds that this took.
// With a URL it gets the same results by bare HTTP instead, on one connection.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { recorded } from '../../dist/tools.js';
import { answerBody } from '../workload.mjs';

const [count, mode, url] = process.argv.slice(2);

async function search({ query }) {
  assert.equal(mode, 'record', 'the function ran in replay');
  return JSON.parse(answerBody(query));
}

async function post(args) {
  const [response] = await once(request(url, { method: 'POST' }).end(JSON.stringify(args)), 'response');
  return json(response);
}

const tool = url ? post : recorded('search', search);
const started = performance.now();
for (let n = 0; n < count; n++) {
  const query = `item-${n}`;
  assert.equal(JSON.stringify(await tool({ query })), answerBody(query));
}
console.log((performance.now() - started) / 1000);
