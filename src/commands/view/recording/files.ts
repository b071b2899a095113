import { readdirSync } from 'node:fs';
import { join, normalize, relative } from 'node:path';
import { explain } from '../../../base/errors.js';
import type { Project } from '../../../project/config/project.js';
import { exploredPath, visitsIn } from '../../../traffic/recordings/explored.js';
import {
  type ExploredFile,
  HEAD_FILE,
  isMadeWith,
  type Recording,
} from '../../../traffic/recordings/format.js';
import {
  exploredFiles,
  oldestFirst,
  readExplored,
  readHead,
  readTake,
  recordingDir,
  takeIds,
  takePath,
} from '../../../traffic/recordings/read.js';
import { sideFilesOf } from '../../../traffic/recordings/side-files.js';

/** Every file in a recording's folder, whether or not replay can use it: all of them would be committed. */
export interface RecordingFiles {
  /** Of the files that can be used. */
  recording: Recording;
  explored: Map<string, ExploredFile>;
  /** By its path in the folder: each file that is no usable take, with why, if it is meant to be one. */
  others: Map<string, string | undefined>;
}

/** A folder with a head of its own is another recording. */
function filesUnder(folder: string, isTop: boolean): string[] {
  const entries = readdirSync(folder, { withFileTypes: true });
  if (!isTop && entries.some(({ name }) => name === HEAD_FILE)) return [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesUnder(path, false);
    return entry.isFile() ? [path] : [];
  });
}

export function readRecordingFiles(project: Project, name: string): RecordingFiles {
  const dir = recordingDir(project, name);
  const others = new Map<string, string | undefined>(
    filesUnder(dir, true).map((path) => [relative(dir, path), undefined]),
  );
  function usable<T>(path: string, read: () => T): T[] {
    try {
      const content = read();
      others.delete(relative(dir, path));
      // A side file is shown in the calls that use it.
      for (const name of sideFilesOf(path)) others.delete(normalize(name));
      return [content];
    } catch (error) {
      others.set(relative(dir, path), explain(error));
      return [];
    }
  }
  const [head = { format: 1, upstreams: [], pins: [] }] = usable(join(dir, HEAD_FILE), () => readHead(dir));
  if (!others.has(HEAD_FILE)) others.set(HEAD_FILE, undefined);
  const takes = takeIds(dir).flatMap((id) => usable(takePath(dir, id), () => readTake(name, dir, head, id)));
  const explored = new Map(
    exploredFiles(dir).flatMap((id) =>
      usable(exploredPath(dir, id), () => [id, readExplored(dir, id)] as const),
    ),
  );
  const visits = [...explored].flatMap(([id, file]) =>
    isMadeWith(file, head.pins) ? visitsIn(name, id, file) : [],
  );
  return {
    recording: { name, dir, head, takes: takes.sort(oldestFirst), explored: visits.sort(oldestFirst) },
    explored,
    others,
  };
}
