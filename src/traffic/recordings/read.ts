import { existsSync, readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { readStoredFile } from '../../base/files/read-stored.js';
import { didYouMean } from '../../base/text/suggestion.js';
import type { Project } from '../../project/config/project.js';
import { readCallsFile } from './calls-file.js';
import { exploredPath, visitsIn } from './explored.js';
import {
  EXPLORED_FOLDER,
  type ExploredFile,
  HEAD_FILE,
  isMadeWith,
  type Pin,
  type Recording,
  type RecordingHead,
  storedExplored,
  storedHead,
  storedTake,
  TAKES_FOLDER,
  type Take,
} from './format.js';

/** Every case's id is among these, since a case's recording is named after it. */
const FOLDER_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .+@=,()-]*$/u;

export function recordingsFolder({ root, config }: Project): string {
  return resolve(root, config.recordings);
}

export function recordingDir(project: Project, name: string): string {
  if (!name.split('/').every((folder) => FOLDER_NAME.test(folder))) {
    throw new ToolreelError(
      'usage',
      `"${name}" is not a recording name`,
      'Use letters, digits, "_", "." and "-", with "/" between folders.',
    );
  }
  return join(recordingsFolder(project), name);
}

export function recordingNames(project: Project): string[] {
  const folder = recordingsFolder(project);
  if (!existsSync(folder)) return [];
  const heads = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (file) => basename(file) === HEAD_FILE,
  );
  return heads
    .map((file) => file.slice(0, -HEAD_FILE.length - 1).replaceAll('\\', '/'))
    .filter(Boolean)
    .sort();
}

/** A file that is still being written starts with a dot and ends in `.tmp`. */
function fileNamesIn(folder: string): string[] {
  const files = existsSync(folder) ? readdirSync(folder) : [];
  return files
    .filter((file) => /^[^.].*\.json$/.test(file))
    .map((file) => basename(file, '.json'))
    .sort();
}

export function takeIds(dir: string): string[] {
  return fileNamesIn(join(dir, TAKES_FOLDER));
}

export function exploredFiles(dir: string): string[] {
  return fileNamesIn(join(dir, EXPLORED_FOLDER));
}

/** A case whose agent made no call has no take, but may have explored answers. */
export function hasAnswers(dir: string): boolean {
  return takeIds(dir).length + exploredFiles(dir).length > 0;
}

export function readExplored(dir: string, file: string): ExploredFile {
  return readCallsFile(exploredPath(dir, file), storedExplored);
}

export function readVisits(name: string, dir: string, file: string): Take[] {
  return visitsIn(name, file, readExplored(dir, file));
}

export function takePath(dir: string, id: string): string {
  return join(dir, TAKES_FOLDER, `${id}.json`);
}

export function readHead(dir: string): RecordingHead | undefined {
  const file = join(dir, HEAD_FILE);
  return existsSync(file) ? readStoredFile(file, storedHead) : undefined;
}

export function readTake(
  name: string,
  dir: string,
  head: RecordingHead,
  id: string,
  movingTo?: readonly Pin[],
): Take {
  const file = takePath(dir, id);
  const take = readCallsFile(file, storedTake);
  if (!isMadeWith(take, head.pins) && !(movingTo && isMadeWith(take, movingTo))) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: this take was made with another manifest than ${HEAD_FILE} pins, as after merging two branches or an interrupted repin`,
      `Finish with "toolreel repin ${name}", delete the take, or record again with: toolreel record ${name} --fresh`,
    );
  }
  const stray = take.calls.findIndex(
    ({ upstream }) => !head.upstreams.some((known) => known.name === upstream),
  );
  if (stray !== -1) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(file)}: calls[${stray}].upstream: "${take.calls[stray]?.upstream}" is not listed in ${HEAD_FILE}`,
      'Add it there, or restore both files from git.',
    );
  }
  return { ...take, recording: name, id };
}

export function oldestFirst(a: Take, b: Take): number {
  return Date.parse(a.recordedAt) - Date.parse(b.recordedAt) || (a.id < b.id ? -1 : 1);
}

/** Undefined when nothing is recorded under that name. A take may already have the pins that it is `movingTo`. */
export function findRecording(
  project: Project,
  name: string,
  movingTo?: readonly Pin[],
): Recording | undefined {
  const dir = recordingDir(project, name);
  if (!hasAnswers(dir)) return undefined;
  const head = readHead(dir);
  if (!head) {
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(join(dir, HEAD_FILE))}: no such file, although the recording has takes`,
      'Restore it from git.',
    );
  }
  return {
    name,
    dir,
    head,
    takes: takeIds(dir)
      .map((id) => readTake(name, dir, head, id, movingTo))
      .sort(oldestFirst),
    // What was explored under other tools is passed over. That costs only misses, which `explore` mends.
    explored: exploredFiles(dir)
      .flatMap((file) => readVisits(name, dir, file))
      .filter((visit) => isMadeWith(visit, head.pins) || (movingTo && isMadeWith(visit, movingTo)))
      .sort(oldestFirst),
  };
}

export function readRecording(project: Project, name: string, movingTo?: readonly Pin[]): Recording {
  const recording = findRecording(project, name, movingTo);
  if (recording) return recording;
  const known = recordingNames(project).filter((other) => other !== name);
  const others =
    known.length > 0 ? didYouMean(name, known) || ` Recordings here: ${known.slice(0, 10).join(', ')}.` : '';
  throw new ToolreelError(
    'not_found',
    `${displayPath(recordingDir(project, name))}: no recording named "${name}".${others}`,
    `Make it with: toolreel record ${name} --upstream URL -- COMMAND`,
  );
}
