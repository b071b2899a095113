// What `curl -sf --data-binary @- "$SERVICE_URL"` does, for an image that has no curl.
import { text } from 'node:stream/consumers';

const url = process.env.SERVICE_URL ?? 'http://127.0.0.1:8791';
const response = await fetch(url, { method: 'POST', body: await text(process.stdin) });
if (!response.ok) throw new Error(`the service answered ${response.status}: ${await response.text()}`);
console.log(await response.text());
