import { ToolreelError } from '../../base/errors.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import { loadProject, type ProjectOptions } from '../../project/config/project.js';
import { findSession, withJournal } from '../journal/open.js';
import { trajectoryOf } from '../journal/trajectory.js';
import { Collector } from './collector.js';
import { SessionTrace } from './session-trace.js';
import { wantsSpans } from './settings.js';

/** Waiting for the collector this often keeps the SDK's queue from dropping any. */
const SPANS_PER_FLUSH = 500;

/** `trajectory --otlp`. Exporting is the whole job here, so a collector that is down is an error. */
export async function exportSession(id: string | undefined, options: ProjectOptions): Promise<void> {
  if (!wantsSpans()) {
    throw new ToolreelError(
      'usage',
      '--otlp needs a collector',
      'Set OTEL_EXPORTER_OTLP_ENDPOINT, and leave OTEL_SDK_DISABLED and OTEL_TRACES_EXPORTER unset.',
    );
  }
  const project = await loadProject(options);
  await withJournal(project, async (journal) => {
    const session = findSession(project, journal, id);
    const collector = await Collector.connect();
    const trace = new SessionTrace(collector.tracer, session);
    for await (const entry of trajectoryOf(journal, session)) {
      trace.add(entry);
      if (trace.spans % SPANS_PER_FLUSH === 0) await collector.flush();
      if (collector.fault) break;
    }
    trace.end(session.closedAt);
    await collector.close();
    if (collector.fault)
      throw new ToolreelError(
        'upstream_failed',
        collector.fault,
        'Check OTEL_EXPORTER_OTLP_ENDPOINT and its protocol.',
      );
    say(`exported ${plural(collector.delivered, 'span')} of session ${session.id}`);
  });
}
