import { json } from 'node:stream/consumers';
import { triage } from './triage.mjs';

console.log(JSON.stringify(await triage(await json(process.stdin))));
