import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { truncatedList } from '../../base/text/figures.js';
import type { Project } from '../../project/config/project.js';
import { describeChange, diffManifests } from '../../project/manifest/diff.js';
import { readManifest } from '../../project/manifest/read.js';
import type { Pin, Recording } from './format.js';
import { pinFor } from './format.js';

const MAX_CHANGES_SHOWN = 20;

/** Today's manifests: from the flag, else the config, else wherever the recording found them. */
export async function currentPins(
  project: Project,
  flag: string | undefined,
  recorded: readonly Pick<Pin, 'upstream' | 'file'>[],
  read = readManifest,
): Promise<Pin[]> {
  const { root, config } = project;
  const files = new Map(recorded.map(({ upstream, file }) => [upstream, resolve(root, file)]));
  if (config.manifest) files.set(undefined, resolve(root, config.manifest));
  if (flag) files.set(undefined, resolve(flag));
  for (const [name, { manifest }] of Object.entries(config.upstreams))
    if (manifest) files.set(name, resolve(root, manifest));

  const pins: Pin[] = [];
  for (const [upstream, path] of files) {
    const file = relative(root, path).replaceAll('\\', '/');
    if (!existsSync(path) && recorded.some((pin) => pin.file === file)) {
      throw new ToolreelError(
        'pin_changed',
        `${displayPath(path)}: the manifest that the recording is pinned to is gone`,
        'Restore it, or say where it is now with --manifest FILE.',
      );
    }
    pins.push({ upstream, file, manifest: await read(path) });
  }
  return pins;
}

export function manifestChangesSince({ head }: Recording, pins: readonly Pin[]): string[] {
  const lines = new Set<string>();
  for (const { name } of head.upstreams) {
    const [pinned, current] = [pinFor(head.pins, name), pinFor(pins, name)];
    if (!pinned || !current) continue;
    for (const change of diffManifests(pinned.manifest, current.manifest))
      lines.add(`${current.file}: ${describeChange(change)}`);
  }
  return [...lines];
}

/** Throws, as a finding, when the tools are no longer the ones that the recording was made with. */
export function checkPins(
  recording: Recording,
  pins: readonly Pin[],
  purpose: 'replay' | 'add a take',
): void {
  const { name, head } = recording;
  const changes = manifestChangesSince(recording, pins);
  const next = `Record again with "toolreel record ${name} --fresh", or keep what still holds with "toolreel repin ${name}".`;
  if (changes.length > 0) {
    const lines = [
      `the manifest has changed since "${name}" was recorded, so Toolreel will not ${purpose}:`,
      truncatedList(changes, MAX_CHANGES_SHOWN, '\n'),
    ];
    throw new ToolreelError('pin_changed', lines.join('\n'), next, { exitCode: EXIT_FINDING });
  }
  const unpinned = pins.find(({ upstream }) => !head.pins.some((pin) => pin.upstream === upstream));
  if (purpose === 'add a take' && unpinned) {
    throw new ToolreelError(
      'pin_changed',
      `"${name}" was recorded without the manifest ${unpinned.file}, so Toolreel will not add a take with it`,
      next,
      { exitCode: EXIT_FINDING },
    );
  }
}
