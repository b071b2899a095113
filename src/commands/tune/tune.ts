import { join } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { plural } from '../../base/text/figures.js';
import { print } from '../../base/text/terminal.js';
import type { Project, ProjectOptions } from '../../project/config/project.js';
import { loadProject, tuneCommandLine } from '../../project/config/project.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import type { ConfigEdit, ConfigSetting } from '../../traffic/advice/settings.js';
import { editsFor } from '../../traffic/advice/settings.js';
import type { TuningSubject } from '../../traffic/advice/tuning.js';
import { tuneConfig } from '../../traffic/advice/tuning.js';
import { editConfigFile } from './config-file.js';
import { pastReplays } from './replays.js';
import { tuningSubjectsOf } from './subjects.js';
import { describeLeft, describePatch, describeRefused } from './wording.js';

export interface TuneOptions extends ProjectOptions {
  apply?: boolean;
}

/** An upstream that only the recording knows gets its URL too, or `--fresh` would find it without one. */
function configEditsFor(
  setting: ConfigSetting,
  { config }: Project,
  subjects: readonly TuningSubject[],
): ConfigEdit[] {
  if (setting.key !== 'isolated' || Object.hasOwn(config.upstreams, setting.upstream))
    return editsFor(setting);
  const { index } = subjects.find((subject) =>
    subject.index.resolvers.has(setting.upstream),
  ) as TuningSubject;
  const described = [...index.resolvers.values()].flatMap(
    ({ upstream: { name, kind, origin, basePath } }) => {
      const facts = Object.entries({ kind: kind === 'http' ? '' : kind, url: origin + basePath });
      return Object.hasOwn(config.upstreams, name)
        ? []
        : facts.flatMap(([key, value]) => (value ? { path: ['upstreams', name, key], value } : []));
    },
  );
  return [...described, ...editsFor(setting)];
}

export async function tune(run: string | undefined, options: TuneOptions): Promise<void> {
  const project = await loadProject(options);
  recoverInterrupted(project);
  const replays = await pastReplays(project, run);
  const subjects = await tuningSubjectsOf(project, replays?.sessions ?? []);
  if (subjects.length === 0)
    throw new ToolreelError(
      'not_found',
      'there is no recording to learn from',
      'Make one with "toolreel record" first.',
    );
  const takes = new Set(
    subjects.flatMap(({ index }) =>
      index.takes.flatMap(({ file }) => (file.explored ? [] : `${file.recording}/${file.id}`)),
    ),
  );
  const tuning = await tuneConfig(subjects);
  const { accepted } = tuning;
  const misses = plural(tuning.missesAtFirst, 'miss', 'misses');
  print([
    `Read ${plural(takes.size, 'take')}${replays ? `, and ${misses} of ${replays.name}` : ''}.`,
    ...(accepted.length > 0 ? ['', ...describePatch(accepted)] : []),
    ...describeRefused(tuning),
    ...describeLeft(tuning),
    '',
  ]);
  if (accepted.length === 0) return print(['Nothing to propose.']);
  const file = project.configFile ?? join(project.root, 'toolreel.yaml');
  const settings = plural(accepted.length, 'setting');
  if (!options.apply)
    return print([
      `Nothing was changed. To add the ${settings} to ${displayPath(file)}: ${tuneCommandLine(options, run)}`,
    ]);
  editConfigFile(
    file,
    accepted.flatMap(({ setting }) => configEditsFor(setting, project, subjects)),
  );
  print([`Added ${settings} to ${displayPath(file)}.`]);
}
