import { appendFile, readFile, rm } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { Agent, run, setTracingDisabled, tool } from '@openai/agents';
import { recorded } from 'toolreel/tools';
import { z } from 'zod';

setTracingDisabled(true);
const model = 'gpt-4.1-mini';
const onLedger = (name, description, fields, work) =>
  tool({ name, description, parameters: z.object(fields), execute: recorded(name, work) });

const auditor = new Agent({
  name: 'auditor',
  model,
  tools: [onLedger('read_ledger', 'Read the ledger', {}, () => readFile('ledger.csv', 'utf8'))],
});
const billing = new Agent({
  name: 'billing',
  model,
  tools: [
    auditor.asTool({ toolName: 'audit', toolDescription: 'Ask the auditor about the ledger' }),
    onLedger('refund', 'Refund an amount', { amount: z.number() }, async ({ amount }) => {
      await appendFile('ledger.csv', `refund,${amount}\n`);
      return { refunded: amount };
    }),
    onLedger('wipe_ledger', 'Delete the ledger', {}, () => rm('ledger.csv')),
  ],
});
const reception = new Agent({ name: 'reception', model, handoffs: [billing] });
console.log((await run(reception, await text(process.stdin))).finalOutput);
