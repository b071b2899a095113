import { existsSync, readdirSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { validate } from '../../base/files/document.js';
import { plural } from '../../base/text/figures.js';
import { print, say } from '../../base/text/terminal.js';
import { loadProject, type Project, type ProjectOptions } from '../../project/config/project.js';
import { folderName } from '../../project/config/suite.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { LoggedCall } from '../../proxy/journal/logged-call.js';
import { findSession, withJournal } from '../../proxy/journal/open.js';
import type { LoggedSession } from '../../proxy/journal/sessions.js';
import { saveSessionTake } from '../../proxy/journal/takes.js';
import { trajectoryOf } from '../../proxy/journal/trajectory.js';
import { asFixedTime, HEAD_FORMAT, type Pin, pinHashes } from '../../traffic/recordings/format.js';
import { currentPins } from '../../traffic/recordings/pins.js';
import { recordingDir, takeIds } from '../../traffic/recordings/read.js';
import { newTakeId } from '../../traffic/recordings/write.js';
import { writeNew } from '../init/new-files.js';
import { draftCase, inputSeenIn, NO_INPUT } from './draft-case.js';

export interface CaseOptions extends ProjectOptions {
  name?: string;
  input?: string;
  manifest?: string;
}

function taken(path: string): ToolreelError {
  return new ToolreelError(
    'usage',
    `${displayPath(path)}: already exists`,
    'Choose another name with --name.',
  );
}

/** A case's id is its file's name, in any folder and letter case. */
function checkNameIsFree(project: Project, name: string): void {
  const dir = recordingDir(project, name);
  if (takeIds(dir).length > 0) throw taken(dir);
  const folder = resolve(project.root, project.config.cases);
  const files = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const twin = files.find(
    (file) => /\.(ya?ml|json)$/i.test(file) && parse(file).name.toLowerCase() === name.toLowerCase(),
  );
  if (twin) throw taken(join(folder, twin));
}

async function pinsFor(
  project: Project,
  { id, about }: LoggedSession,
  flag: string | undefined,
): Promise<Pin[]> {
  const ranWith = about.pins ?? [];
  const pins = await currentPins(project, flag, ranWith);
  const changed = ranWith.find(({ hash }) => !pinHashes(pins).includes(hash));
  if (!changed) return pins;
  throw new ToolreelError(
    'usage',
    `${changed.file}: has changed since session ${id} ran`,
    'Give the manifest of that time with --manifest FILE; "toolreel repin" then moves the recording on.',
  );
}

/** `observe` may have started weeks before the session, and then its own time would be the wrong day. */
function timeOf({ mode, about, startedAt }: LoggedSession, calls: readonly LoggedCall[]): string {
  const isQuoted = calls.some(({ args }) => JSON.stringify(args).includes(about.now));
  return mode !== 'observe' || isQuoted ? about.now : asFixedTime(startedAt);
}

function notesOn({ closedAt, about }: LoggedSession, calls: readonly LoggedCall[], pins: Pin[]): string[] {
  const unanswered = calls.filter(
    ({ response, outcome }) => !response && !/blocked|dropped/.test(outcome),
  ).length;
  return [
    closedAt ? '' : 'the session is still open; its later calls are left out',
    about.pooled ? 'the session holds every request that named no session, perhaps of several agents' : '',
    unanswered > 0 ? `the API gave no answer to ${plural(unanswered, 'call')}; "overrides" can stand in` : '',
    pins.length > 0 && !about.pins?.length
      ? "the session ran with no manifest, so it is pinned to today's"
      : '',
  ].filter(Boolean);
}

export async function caseFromSession(id: string | undefined, options: CaseOptions): Promise<void> {
  const project = await loadProject(options);
  await withJournal(project, async (journal) => {
    const session = findSession(project, journal, id);
    const name = validate(
      '--name',
      options.name ?? `session-${session.id.replaceAll(':', '-').slice(0, 100)}`,
      folderName,
    );
    checkNameIsFree(project, name);
    const pins = await pinsFor(project, session, options.manifest);
    const calls = [...journal.calls.read(session.key)];
    const trajectory: TrajectoryEntry[] = [];
    for await (const entry of trajectoryOf(journal, session)) trajectory.push(entry);

    const dir = recordingDir(project, name);
    const head = { format: HEAD_FORMAT, upstreams: session.about.upstreams, pins } as const;
    const plan = { name, dir, head, now: timeOf(session, calls), id: newTakeId() };
    const take = saveSessionTake(plan, calls, session.startedAt);
    if (!take) {
      throw new ToolreelError(
        'usage',
        `session ${session.id} has no call that an API answered`,
        'Choose another from: toolreel trajectory --list',
      );
    }
    const input = options.input ?? inputSeenIn(trajectory);
    const file = resolve(project.root, project.config.cases, `${name}.yaml`);
    if (!writeNew(project.root, file, draftCase(session.id, input ?? NO_INPUT, trajectory)))
      throw taken(file);

    for (const note of notesOn(session, calls, pins)) say(note);
    print([
      `wrote ${displayPath(dir)} (${plural(take.calls.length, 'call')}${pins.length > 0 ? ', pinned' : ''})`,
      `wrote ${displayPath(file)} (a draft)`,
      `${input === undefined ? 'Fill in its "input", correct' : 'Correct'} its "expect", and read the recording before you commit it: it holds real data.`,
    ]);
  });
}
