import type { Tracer } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import packageFile from '../../../package.json' with { type: 'json' };
import { codeOf, messageOf, ToolreelError } from '../../base/errors.js';
import { otlpSetting } from './settings.js';

/** The SDK's ten seconds would be added to every job whose collector is down. */
const DEFAULT_TIMEOUT_MS = 3000;
/** Replay answers thousands of calls a second, and the SDK drops what its queue cannot hold. */
const DEFAULT_QUEUE_SIZE = 10_000;

async function chosenExporter(): Promise<SpanExporter> {
  const protocol = otlpSetting('PROTOCOL') ?? 'http/protobuf';
  const options = otlpSetting('TIMEOUT') ? {} : { timeoutMillis: DEFAULT_TIMEOUT_MS };
  switch (protocol) {
    case 'http/protobuf':
      return new ProtobufExporter(options);
    case 'http/json':
      return new JsonExporter(options);
    case 'grpc':
      return new (await import('./grpc-exporter.js')).GrpcExporter(options);
    default:
      throw new ToolreelError(
        'usage',
        `OTEL_EXPORTER_OTLP_PROTOCOL: "${protocol}" is not a protocol`,
        'Use http/protobuf, http/json or grpc.',
      );
  }
}

function checkEndpoint(): void {
  const endpoint = otlpSetting('ENDPOINT') ?? '';
  // The SDK would fall back to localhost without a word. A gRPC address needs no scheme.
  if (otlpSetting('PROTOCOL') === 'grpc' || (/^https?:\/\//.test(endpoint) && URL.canParse(endpoint))) return;
  throw new ToolreelError(
    'usage',
    'OTEL_EXPORTER_OTLP_ENDPOINT: not a URL',
    'Write it as http://localhost:4318.',
  );
}

/** The way to an OTLP collector, set up by the standard `OTEL_*` variables. */
export class Collector {
  readonly tracer: Tracer;
  delivered = 0;
  /** Why spans were first lost, if any were. */
  fault: string | undefined;
  private readonly provider: BasicTracerProvider;

  private constructor(exporter: SpanExporter, onFault: ((fault: string) => void) | undefined) {
    const watched: SpanExporter = {
      shutdown: () => exporter.shutdown(),
      export: (spans, done) =>
        exporter.export(spans, (result) => {
          if (result.code === 0) this.delivered += spans.length;
          else if (!this.fault) {
            const cause = messageOf(result.error) || codeOf(result.error);
            this.fault = `the OpenTelemetry collector did not take the spans (${cause})`;
            onFault?.(this.fault);
          }
          done(result);
        }),
    };
    const queue = process.env.OTEL_BSP_MAX_QUEUE_SIZE ? {} : { maxQueueSize: DEFAULT_QUEUE_SIZE };
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': 'toolreel' }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(watched, queue)],
    });
    this.tracer = this.provider.getTracer('toolreel', packageFile.version);
  }

  static async connect(onFault?: (fault: string) => void): Promise<Collector> {
    checkEndpoint();
    return new Collector(await chosenExporter(), onFault);
  }

  /** A failure shows in `fault`. */
  async flush(): Promise<void> {
    await this.provider.forceFlush().catch(() => {});
  }

  async close(): Promise<void> {
    await this.provider.shutdown().catch(() => {});
  }
}
