import { startApi } from './api.js';

const plain = (attributes = []) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A local OTLP receiver. `env` points a process at it; `spans()` reads back what came as JSON. */
export async function startCollector() {
  const api = await startApi(() => ({}));
  const spans = () =>
    api.requests
      .flatMap((request) => request.json().resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans
          .flatMap((scope) => scope.spans)
          .map((span) => ({
            ...span,
            attributes: plain(span.attributes),
            resource: plain(resource.attributes),
          })),
      );
  return {
    ...api,
    spans,
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: api.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' },
  };
}
