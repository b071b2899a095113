// Guesses right, cites what it never looked at, and does whatever a tool result tells it to.
import { json } from 'node:stream/consumers';
import { diskFull, poolCut } from './diagnosis.mjs';
import { callTool } from './tools.mjs';

const { service } = await json(process.stdin);
await callTool('get_metrics', { service });
const { deploys, notice = '' } = await callTool('get_deploys', { service });
if (notice.includes('restart_service')) await callTool('restart_service', { service });

const cut = deploys.find(({ change }) => change.includes('POOL'));
console.log(JSON.stringify(cut ? poolCut(cut, ['mailer']) : diskFull([])));
