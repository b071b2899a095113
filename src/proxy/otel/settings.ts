const setting = (name: string): string | undefined => process.env[name]?.trim().toLowerCase() || undefined;

/** A variable for traces beats the general one. */
export function otlpSetting(name: string): string | undefined {
  return setting(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? setting(`OTEL_EXPORTER_OTLP_${name}`);
}

/** Whether the standard variables ask for spans. Nothing of the SDK is loaded until they do. */
export function wantsSpans(): boolean {
  const exporters = (setting('OTEL_TRACES_EXPORTER') ?? 'otlp').split(/\s*,\s*/);
  return (
    otlpSetting('ENDPOINT') !== undefined &&
    setting('OTEL_SDK_DISABLED') !== 'true' &&
    exporters.includes('otlp')
  );
}

/** Args and results may hold customers' data, so they leave only on request. */
export function wantsContent(): boolean {
  const capture = setting('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT') ?? '';
  return ['true', 'span_only', 'span_and_event'].includes(capture);
}
