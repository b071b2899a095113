import { PrometheusDriver } from 'prometheus-query';
import { inAnyOrder, perform, url } from './variant.mjs';

const prometheus = new PrometheusDriver({
  endpoint: url,
  preferPost: true,
  headers: { authorization: `Bearer ${process.env.PROMETHEUS_TOKEN}` },
});
const MINUTE = 60_000;
const depthOf = (queue) => `queue_depth{queue="${queue}"}`;

/** Each point goes by how many minutes before the range's end it lies. */
async function lastMinutes(minutes, query) {
  const now = Date.now();
  const { result } = await prometheus.rangeQuery(query, now - minutes * MINUTE, now, 300);
  return result.flatMap(({ values }) =>
    values.map(({ time, value }) => [Math.round((now - time) / MINUTE), value]),
  );
}

await perform({
  task: () =>
    inAnyOrder({
      queues: () => prometheus.labelValues('queue'),
      now: () => prometheus.instantQuery(depthOf('orders'), Date.now()),
      hour: () => lastMinutes(60, depthOf('orders')),
      recent: () => lastMinutes(10, depthOf('orders')),
      mail: () => lastMinutes(60, depthOf('mail')),
      series: () => prometheus.series('queue_depth', Date.now() - 60 * MINUTE, Date.now()),
    }),
  wrongId: () => lastMinutes(60, depthOf('invoices')),
  async remove() {
    const response = await fetch(`${url}/api/v1/admin/tsdb/delete_series?match[]=queue_depth`, {
      method: 'POST',
    });
    if (!response.ok) throw new Error(await response.text());
  },
});
