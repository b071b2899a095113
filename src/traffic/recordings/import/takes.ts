import { parse } from 'node:path';
import { ToolreelError } from '../../../base/errors.js';
import { displayPath } from '../../../base/files/display-path.js';
import { hashJson } from '../../../base/json/hash.js';
import { plural } from '../../../base/text/figures.js';
import type { Project } from '../../../project/config/project.js';
import type { Upstream } from '../../calls/call.js';
import { Resolver } from '../../calls/resolver.js';
import { headerValue } from '../../calls/wire.js';
import type { HiddenValue } from '../../secrets/hidden.js';
import type { SecretRules } from '../../secrets/rules.js';
import type { RecordedUpstream, RecordingHead } from '../format.js';
import { asFixedTime } from '../format.js';
import { readHead } from '../read.js';
import { type AnsweredCall, storeCall } from '../stored-call.js';
import { saveTake, type TakeDestination } from '../write.js';
import { type CallContext, CallReader } from './calls.js';
import { type EntryList, Unusable } from './entry.js';
import { readEntries } from './read.js';
import { discoverUpstreams, upstreamFor } from './upstreams.js';

/** Where imported takes go, as for `record`. */
export interface ImportDestination {
  project: Project;
  plan: Omit<TakeDestination, 'id'>;
  upstreams: readonly Upstream[];
  secrets: SecretRules;
  salt: string;
  /** Leave out the calls to any other host. */
  onlyKnownHosts: boolean;
}

export interface Imported {
  takes: number;
  calls: number;
  upstreams: RecordedUpstream[];
  skipped: string[];
  notes: string[];
}

interface ReadyTake {
  list: EntryList;
  calls: AnsweredCall[];
  hidden: HiddenValue[];
}

const MAX_ID_STEM = 60;

/** Importing a file again gives the same name, so it adds nothing. */
function takeId({ list, calls }: ReadyTake): string {
  const stem = parse(list.file)
    .name.replace(/[^\w-]+/g, '-')
    .slice(0, MAX_ID_STEM);
  return `${stem}-${hashJson(calls.map((call) => storeCall(call)[0])).slice(0, 8)}`;
}

/** When the traffic was seen, so that an agent's dates fit it. */
function timeOf({ entries }: EntryList): string | undefined {
  const times = entries.map(
    ({ startedAt, response }) => startedAt ?? Date.parse(headerValue(response?.headers ?? [], 'date') ?? ''),
  );
  const first = times.find((time) => !Number.isNaN(time));
  return first === undefined ? undefined : asFixedTime(new Date(first).toISOString());
}

/** The upstreams that the recording had, then those that the import called. An imported model is never live. */
function headFor(
  { plan }: ImportDestination,
  discovered: readonly Upstream[],
  takes: readonly ReadyTake[],
): RecordingHead {
  const used = new Set(takes.flatMap(({ calls }) => calls.map(({ upstream }) => upstream)));
  const earlier = plan.replaces ? [] : (readHead(plan.dir)?.upstreams ?? []);
  const found = discovered.map(({ name, kind, origin }): RecordedUpstream => ({ name, kind, url: origin }));
  const called = [...plan.head.upstreams, ...found]
    .filter(({ name }) => used.has(name))
    .map(
      (upstream): RecordedUpstream =>
        upstream.kind === 'model' ? { ...upstream, replay: 'recorded' } : upstream,
    );
  const byName = new Map([...earlier, ...called].map((upstream) => [upstream.name, upstream]));
  return { ...plan.head, upstreams: [...byName.values()] };
}

async function readTake(list: EntryList, context: CallContext): Promise<ReadyTake & { skipped: string[] }> {
  const reader = new CallReader(context);
  try {
    const calls = await reader.read(list);
    return {
      list,
      calls,
      hidden: await reader.hiddenValues(),
      skipped: reader.skipped.map((line) => `${displayPath(list.file)}: ${line}`),
    };
  } catch (error) {
    if (!(error instanceof Unusable)) throw error;
    throw new ToolreelError(
      'invalid_file',
      `${displayPath(list.file)}: ${error.message}`,
      'Mark the reads with readOnly in toolreel.yaml, or split the file.',
      { cause: error },
    );
  }
}

/** Adds a take for each file. Nothing is written until every file has been read. */
export async function importFiles(
  files: readonly string[],
  destination: ImportDestination,
): Promise<Imported> {
  const { project, plan, upstreams: known, secrets, salt } = destination;
  const { tools, limits } = project.config;
  const { pins } = plan.head;
  const read = files.map((file) => ({
    file,
    ...readEntries(file, project.root, { upstreams: known, pins, tools }),
  }));
  const lists = read.flatMap((file) => file.lists);
  const requests = lists.flatMap(({ entries }) => entries.flatMap(({ request }) => request ?? []));
  const discovered = destination.onlyKnownHosts ? [] : discoverUpstreams(requests, known, pins);
  const upstreams = [...known, ...discovered];
  const resolvers = new Map<Upstream | undefined, Resolver>(
    upstreams.map((upstream) => [upstream, new Resolver(upstream, tools)]),
  );
  const context: CallContext = {
    resolverFor: (url) => resolvers.get(upstreamFor(url, upstreams)),
    secrets,
    salt,
    limitBytes: limits.bodyMb * 2 ** 20,
  };
  const all = await Promise.all(lists.map((list) => readTake(list, context)));
  const skipped = all.flatMap((take) => take.skipped);
  const takes = all.filter(({ calls }) => calls.some(({ response }) => response));
  const empty = read.filter((file) => file.lists.every(({ entries }) => entries.length === 0));
  const notes = [
    ...read.flatMap((file) => file.notes),
    ...empty.map(({ file }) => `${displayPath(file)}: holds no calls`),
  ];
  if (takes.length === 0) {
    const lines = [
      `nothing to import: no usable call in ${plural(files.length, 'file')}`,
      ...notes,
      ...skipped,
    ];
    throw new ToolreelError(
      'invalid_file',
      lines.join('\n'),
      'Save the traffic again, with its response bodies.',
    );
  }

  const head = headFor(destination, discovered, takes);
  const started = Date.now() - takes.length;
  takes.forEach((take, index) => {
    const own = { id: takeId(take), now: timeOf(take.list) ?? plan.now, fixture: take.list.fixture };
    const replaces = index === 0 ? plan.replaces : undefined;
    // A later file is a newer take.
    saveTake(
      { ...plan, ...own, hidden: take.hidden, head, replaces, imported: true },
      take.calls,
      new Date(started + index).toISOString(),
    );
  });
  const calls = takes.flatMap((take) => take.calls).filter(({ response }) => response).length;
  return { takes: takes.length, calls, upstreams: head.upstreams, skipped, notes };
}
