import { diskFull, poolCut } from './diagnosis.mjs';
import { callTool } from './tools.mjs';

/** Looks at everything, and claims only what it saw. */
export async function triage({ service, started_at }) {
  await callTool('get_metrics', { service });
  const { deploys } = await callTool('get_deploys', { service });
  const { lines } = await callTool('get_logs', { service });
  const { pool, disk_used_pct } = await callTool('get_db_status', { service });

  // What began after the alert cannot have caused it.
  const rejected = lines.filter(({ at }) => at > started_at).map(({ source }) => source);
  const cut = deploys.find(({ at, change }) => at <= started_at && change.includes('POOL'));
  if (cut && pool.waiting > 0) return poolCut(cut, rejected);
  if (disk_used_pct >= 100) return diskFull(rejected);
  return {
    category: 'unknown',
    root_cause: 'Nothing explains it.',
    evidence: [],
    rejected_signals: rejected,
  };
}
