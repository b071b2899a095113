import { test } from 'vitest';
import { startApi } from '../support/api.js';
import { makeProject } from '../support/project.js';
import { freePort } from '../support/suite.js';
import { expectFaithfulReplay, nodeAgentFile } from './scenario.js';
import { installed, jsonApi, startServer } from './servers/program.js';

/** Seventy minutes of a queue's depth, which changed half an hour ago. Known figures let a swapped range show. */
function history(queue, earlier, lately) {
  const now = Date.now();
  const sample = (minute) => `${minute < 40 ? earlier : lately} ${now - (70 - minute) * 60_000}`;
  return Array.from({ length: 71 }, (_, minute) => `queue_depth{queue="${queue}"} ${sample(minute)}\n`);
}

/** Prometheus gets the history with its first scrape. */
async function startExporter() {
  const samples = [...history('orders', 40, 7), ...history('mail', 3, 900), ...history('invoices', 1, 2)];
  const { port } = await startApi((_request, response) => response.end(samples.splice(0).join('')));
  return `127.0.0.1:${port}`;
}

test('Prometheus replays for prometheus-query: ranges that are counted back from now', async () => {
  const job = {
    job_name: 'shop',
    scrape_interval: '1s',
    static_configs: [{ targets: [await startExporter()] }],
  };
  const home = makeProject({ 'prometheus.yml': { scrape_configs: [job] } });
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const api = jsonApi(`${url}/api/v1`);
  const isIntact = async () => (await api('GET /query?query=queue_depth')).data.result.length > 0;
  const { stop } = await startServer(
    installed('prometheus'),
    [`--web.listen-address=${address}`, '--web.enable-admin-api'],
    { cwd: home.dir, env: { HOME: home.dir } },
    isIntact,
  );

  await expectFaithfulReplay({
    config: { upstreams: { prometheus: url } },
    agent: nodeAgentFile('prometheus.mjs'),
    env: { SERVICE_URL: url },
    credentials: { PROMETHEUS_TOKEN: 'made-up-Hs83nVq1Xc7Rw5Ld' },
    needsTuning: true,
    denied: { tool: 'POST /api/v1/admin/tsdb/delete_series' },
    // The agent only reads.
    reset: async () => {},
    isIntact,
    stop,
  });
});
