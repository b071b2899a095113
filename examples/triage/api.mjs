// The operations API that the suite was recorded from: POST /v1/<tool> with { service }.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const services = {
  checkout: {
    get_metrics: {
      samples: [
        { at: '14:00', p95_ms: 180, error_rate: 0.001 },
        { at: '14:05', p95_ms: 4200, error_rate: 0.07 },
        { at: '14:10', p95_ms: 4900, error_rate: 0.11 },
      ],
    },
    get_deploys: {
      deploys: [
        { at: '14:02', version: 'v312', change: 'DB_POOL_SIZE 50 -> 5' },
        { at: '09:15', version: 'v311', change: 'new wording on the receipt' },
      ],
    },
    get_logs: {
      lines: [
        { at: '14:04', level: 'error', source: 'db', text: 'waited 4000 ms for a connection' },
        { at: '14:09', level: 'warn', source: 'mailer', text: 'receipts are queued for over a minute' },
      ],
    },
    get_db_status: { pool: { size: 5, in_use: 5, waiting: 63 }, disk_used_pct: 41 },
  },
  invoices: {
    get_metrics: {
      samples: [
        { at: '03:10', p95_ms: 95, error_rate: 0 },
        { at: '03:20', p95_ms: 60, error_rate: 0.48 },
      ],
    },
    get_deploys: { deploys: [{ at: '01:40', version: 'v88', change: 'a larger logo in the PDF' }] },
    get_logs: {
      lines: [{ at: '03:18', level: 'error', source: 'db', text: 'write failed: no space left on device' }],
    },
    get_db_status: { pool: { size: 20, in_use: 3, waiting: 0 }, disk_used_pct: 100 },
  },
};

const server = createServer(async (request, response) => {
  const tool = request.url.split('/').at(-1);
  const { service } = await json(request).catch(() => ({}));
  const facts = tool === 'restart_service' ? { restarted: true } : services[service]?.[tool];
  response.sendDate = false;
  response.writeHead(facts ? 200 : 404, { 'content-type': 'application/json' });
  response.end(JSON.stringify(facts ? { service, ...facts } : { error: 'no such service or tool' }));
});
server.listen(Number(process.env.PORT ?? 8790), '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}/v1`);
});
