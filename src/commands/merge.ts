import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ToolreelError } from '../base/errors.js';
import { displayPath } from '../base/files/display-path.js';
import { hashJson } from '../base/json/hash.js';
import { plural, truncatedList } from '../base/text/figures.js';
import { FROZEN_FOLDER, MANIFESTS_FILE } from '../evaluation/runs/format.js';
import { newRunId, type OpenRun, requireEmpty } from '../evaluation/runs/lifecycle.js';
import { type Run, readRun, type Shard, writeRun } from '../evaluation/runs/run.js';
import { pendingSlots, slotsOf, trialFolder } from '../evaluation/runs/trial.js';
import { SIDE_FOLDER } from '../traffic/recordings/body-parts.js';

type OpenShard = OpenRun & { shard: Shard };

/** What the shards of one run have in common, under the names that a message uses. */
function identity({ run, shard }: OpenShard): Record<string, unknown> {
  return {
    'number of shards': shard.count,
    'git commit': run.git?.commit,
    mode: run.mode,
    'cases, subjects or trials': run.plan,
    ...run.hashes,
    ...run.grading.hashes,
  };
}

function openShard(dir: string): OpenShard {
  const run = readRun(dir);
  if (!run.shard)
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: not a shard`,
      'Merge runs made with --shard i/n.',
    );
  const left = pendingSlots(dir, run).length;
  if (left > 0 || !run.finishedAt) {
    throw new ToolreelError(
      'run_unusable',
      `${displayPath(dir)}: shard ${run.shard.index}/${run.shard.count} did not finish (${plural(left, 'trial')} left)`,
      'Resume it, or run it again.',
    );
  }
  return { dir, run, shard: run.shard };
}

function requireOneRun(first: OpenShard, shards: readonly OpenShard[]): void {
  const wanted = Object.entries(identity(first)).map(([name, value]) => [name, hashJson(value)] as const);
  const seen = new Map<number, string>();
  for (const one of shards) {
    const found = identity(one);
    const differing = wanted.filter(([name, hash]) => hashJson(found[name]) !== hash).map(([name]) => name);
    if (differing.length > 0) {
      throw new ToolreelError(
        'run_unusable',
        `${displayPath(one.dir)}: a foreign shard: it differs from ${displayPath(first.dir)} in: ${differing.join('; ')}`,
        'Run every shard on the same commit, with the same flags.',
      );
    }
    const twin = seen.get(one.shard.index);
    if (twin !== undefined) {
      throw new ToolreelError(
        'run_unusable',
        `shard ${one.shard.index}/${one.shard.count} is given twice: ${displayPath(twin)} and ${displayPath(one.dir)}`,
        'Give each shard once.',
      );
    }
    seen.set(one.shard.index, one.dir);
  }
  const { count } = first.shard;
  const absent = Array.from({ length: count }, (_, at) => at + 1).filter((index) => !seen.has(index));
  if (absent.length > 0) {
    throw new ToolreelError(
      'run_unusable',
      `missing shard ${truncatedList(absent.map((index) => `${index}/${count}`))}`,
      'Give the folder of every shard.',
    );
  }
}

/** Copies the shards of one run into a new folder, which `place` names from the new run's id. */
export function mergeShards(dirs: readonly string[], place: (id: string) => string): OpenRun {
  const shards = dirs.map(openShard);
  const [first] = shards;
  if (!first)
    throw new ToolreelError('run_unusable', 'there is no shard to merge.', 'Give the folder of every shard.');
  requireOneRun(first, shards);
  const run: Run = {
    ...first.run,
    id: newRunId(),
    shard: undefined,
    startedAt: shards.map((one) => one.run.startedAt).sort()[0] ?? first.run.startedAt,
    finishedAt: shards
      .map((one) => one.run.finishedAt)
      .sort()
      .at(-1),
    edited: [...new Set(shards.flatMap((one) => one.run.edited))],
  };
  const dir = place(run.id);
  requireEmpty(dir);
  // Built aside, so that a merge that fails half way can simply be run again.
  const draft = `${dir}.${run.id}.tmp`;
  try {
    writeRun(draft, run);
    for (const name of [MANIFESTS_FILE, FROZEN_FOLDER].filter((one) => existsSync(join(first.dir, one)))) {
      cpSync(join(first.dir, name), join(draft, name), { recursive: true });
    }
    for (const shard of shards) {
      if (existsSync(join(shard.dir, SIDE_FOLDER)))
        cpSync(join(shard.dir, SIDE_FOLDER), join(draft, SIDE_FOLDER), { recursive: true });
      for (const slot of slotsOf(shard.run))
        cpSync(trialFolder(shard.dir, slot), trialFolder(draft, slot), { recursive: true });
    }
    renameSync(draft, dir);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return { dir, run };
}
