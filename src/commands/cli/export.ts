import type { Command } from 'commander';
import { ToolreelError } from '../../base/errors.js';
import { writeAtomically } from '../../base/files/atomic.js';
import { plural } from '../../base/text/figures.js';
import { say } from '../../base/text/terminal.js';
import type { Project, ProjectOptions } from '../../project/config/project.js';
import type { Recording } from '../../traffic/recordings/format.js';
import { projectCommand } from './flags.js';

interface Flags extends ProjectOptions {
  har?: string;
  fixture?: string;
}

async function writeHar(recording: Recording, file: string): Promise<void> {
  const { harText } = await import('../../traffic/recordings/export/har.js');
  writeAtomically(file, harText(recording));
  say(`exported ${plural(recording.takes.flatMap(({ calls }) => calls).length, 'call')} to ${file}`);
}

async function writeFixture(project: Project, recording: Recording, file: string): Promise<void> {
  const { Resolver } = await import('../../traffic/calls/resolver.js');
  const { chooseUpstreams } = await import('../../proxy/session/upstreams.js');
  const { fixtureOf } = await import('../../traffic/recordings/export/fixture.js');
  const upstreams = chooseUpstreams(project, recording.head.upstreams, recording.head.pins, {
    mode: 'replay',
  });
  const resolvers = new Map(
    upstreams.map((upstream) => [upstream.name, new Resolver(upstream, project.config.tools)]),
  );
  const { text, calls, leftOut } = fixtureOf(recording, resolvers);
  writeAtomically(file, text);
  if (leftOut.length > 0) say([`left out ${plural(leftOut.length, 'call')}:`, ...leftOut].join('\n'));
  say(`exported ${plural(calls, 'call')} to ${file}`);
}

export function exportCommand(): Command {
  return projectCommand('export', 'Write a recording as a HAR file or a plain fixture')
    .argument('[name]', 'the recording', 'default')
    .option('--har <file>', 'write every take as HAR 1.2')
    .option('--fixture <file>', 'write one answer for each tool call')
    .action(async (name: string, { har, fixture, ...flags }: Flags) => {
      if (!har && !fixture)
        throw new ToolreelError('usage', 'no file to write is given', 'Pass --har FILE or --fixture FILE.');
      const { loadProject } = await import('../../project/config/project.js');
      const { readRecording } = await import('../../traffic/recordings/read.js');
      const project = await loadProject(flags);
      const recording = readRecording(project, name);
      if (recording.explored?.length)
        say("explored answers are left out: an import would take them for an agent's");
      if (har) await writeHar(recording, har);
      if (fixture) await writeFixture(project, recording, fixture);
    });
}
