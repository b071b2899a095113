import type { Command } from 'commander';
import type { ProjectOptions } from '../../project/config/project.js';
import { projectCommand } from './flags.js';

export function trajectoryCommand(): Command {
  return projectCommand('trajectory', "Show a session's calls")
    .argument('[session]', 'its id (default: the latest session)')
    .option('--json', 'print JSON Lines')
    .option('--list', 'list the recent sessions instead')
    .option('--otlp', 'send it to the collector at OTEL_EXPORTER_OTLP_ENDPOINT instead, as spans')
    .action(
      async (
        session: string | undefined,
        flags: ProjectOptions & { json?: boolean; list?: boolean; otlp?: boolean },
      ) => {
        if (flags.otlp) return (await import('../../proxy/otel/stored.js')).exportSession(session, flags);
        const { showSessions, showTrajectory } = await import('../trajectory.js');
        await (flags.list ? showSessions(flags) : showTrajectory(session, flags));
      },
    );
}
