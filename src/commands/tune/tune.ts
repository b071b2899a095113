import { join } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { plural } from '../../base/text/figures.js';
import { print } from '../../base/text/terminal.js';
import { tuneCommandLine } from '../../evaluation/runs/advice.js';
import { hasCases, loadCases } from '../../project/config/cases.js';
import type { Project, ProjectOptions } from '../../project/config/project.js';
import { loadProject } from '../../project/config/project.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { planSessions } from '../../proxy/session/plan.js';
import type { ConfigEdit, ConfigSetting } from '../../traffic/advice/settings.js';
import { editsFor } from '../../traffic/advice/settings.js';
import type { TuningSubject } from '../../traffic/advice/tuning.js';
import { tuneConfig } from '../../traffic/advice/tuning.js';
import { readRecording } from '../../traffic/recordings/read.js';
import { namesOrAll } from '../upkeep/recordings.js';
import { editConfigFile } from './config-file.js';
import type { PastReplays } from './replays.js';
import { pastReplays } from './replays.js';
import { describeLeft, describePatch, describeRefused } from './wording.js';

export interface TuneOptions extends ProjectOptions {
  apply?: boolean;
}

/** Sessions with no miss show that a setting breaks nothing, and a few show that as well as all. */
const GREEN_SESSIONS_KEPT = 5;

/** A setting holds for every recording, so each is read: together with those that a case or a session replays it with. */
async function subjectsOf(project: Project, sessions: PastReplays['sessions']): Promise<TuningSubject[]> {
  const names = namesOrAll(project, []);
  const present = (wanted: readonly string[]): string[] => wanted.filter((name) => names.includes(name));
  const together = [...sessions, ...(hasCases(project) ? loadCases(project) : [])].map(({ recordings }) =>
    present(recordings),
  );
  const alone = names.filter((name) => !together.some((group) => group.includes(name))).map((name) => [name]);
  const groups = new Map([...together, ...alone].map((group) => [group.join(), group]));
  groups.delete('');
  const subjects: TuningSubject[] = [];
  for (const [key, group] of groups) {
    const recordings = group.map((name) => readRecording(project, name));
    const given = { recordings, pins: recordings.flatMap(({ head }) => head.pins) };
    const { index } = await planSessions(project, { mode: 'replay', recordings: group, given });
    const own = sessions.filter((session) => present(session.recordings).join() === key);
    const green = own.filter(({ hasMisses }) => !hasMisses).slice(0, GREEN_SESSIONS_KEPT);
    const kept = [...own.filter(({ hasMisses }) => hasMisses), ...green];
    subjects.push({ index, sessions: kept.map(({ requests }) => requests) });
  }
  return subjects;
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
  const subjects = await subjectsOf(project, replays?.sessions ?? []);
  if (subjects.length === 0)
    throw new ToolreelError(
      'not_found',
      'there is no recording to learn from',
      'Make one with "toolreel record" first.',
    );
  const takes = new Set(
    subjects.flatMap(({ index }) => index.takes.map(({ file }) => `${file.recording}/${file.id}`)),
  );
  const tuning = tuneConfig(subjects);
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
