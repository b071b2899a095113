import type { Command } from 'commander';
import { ToolreelError } from '../../base/errors.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import type { ProjectOptions } from '../../project/config/project.js';
import { collect, projectCommand, setting } from './flags.js';

interface Flags extends ProjectOptions {
  name: string;
  upstream?: string[];
  manifest?: string;
  fresh?: boolean;
}

async function importFrom(
  files: string[],
  { name, upstream = [], manifest, fresh, ...flags }: Flags,
): Promise<void> {
  const { loadProject } = await import('../../project/config/project.js');
  const { planSessions } = await import('../../proxy/session/plan.js');
  const { importFiles } = await import('../../traffic/recordings/import/takes.js');
  const project = await loadProject(flags);
  const options = { recordings: [name], upstreams: upstream, manifest, fresh, mayBeMissing: true };
  const {
    target: plan,
    upstreams,
    secrets,
    salt,
  } = await planSessions(project, { mode: 'record', ...options });
  if (!plan) throw new ToolreelError('usage', '--name is empty', 'Give the recording a name.');
  const done = await importFiles(files, {
    project,
    plan,
    upstreams,
    secrets,
    salt,
    onlyKnownHosts: upstream.length > 0,
  });

  for (const note of done.notes) say(note);
  const { skipped } = done;
  if (skipped.length > 0)
    say([`skipped ${plural(skipped.length, 'entry', 'entries')}:`, ...skipped].join('\n'));
  const unpinned = plan.head.pins.length === 0 ? ', unpinned' : '';
  const served = done.upstreams.map(
    (one) => `${one.name}: ${one.url ?? 'a command'}${one.kind === 'http' ? '' : ` (${one.kind})`}`,
  );
  say(
    [
      `imported ${plural(done.calls, 'call')} as ${plural(done.takes, 'take')} of "${name}"${unpinned}`,
      ...served,
    ].join('\n'),
  );
}

export function importCommand(): Command {
  return projectCommand('import', 'Add HAR files, VCR.py cassettes or plain fixtures to a recording')
    .argument('<file...>', 'each file becomes a take')
    .option('--name <name>', 'the recording', 'default')
    .option('--upstream <[name=]url>', 'import only this API, under this name; repeat it for more', collect)
    .addOption(setting('--manifest <file>', 'the tool definitions that the traffic was made with'))
    .option('--fresh', "replace the recording's takes")
    .action(importFrom);
}
