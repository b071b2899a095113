// In a file of its own, so that the large gRPC library loads only for that protocol.
export { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
