import { ToolreelError } from '../../base/errors.js';
import { didYouMean } from '../../base/text/suggestion.js';
import type { Project } from '../../project/config/project.js';
import type { Manifest } from '../../project/manifest/manifest.js';
import type { Call, Upstream } from '../../traffic/calls/call.js';
import { SentToolsPin } from '../../traffic/calls/model/sent-tools.js';
import { toolRulesFor } from '../../traffic/calls/model/tool-rules.js';
import { Resolver } from '../../traffic/calls/resolver.js';
import { asFixedTime, HEAD_FORMAT, type Pin, type Recording } from '../../traffic/recordings/format.js';
import { checkListings, listingPins, listPagesIn } from '../../traffic/recordings/listings.js';
import { checkPins, currentPins } from '../../traffic/recordings/pins.js';
import { findRecording, oldestFirst, readRecording, recordingDir } from '../../traffic/recordings/read.js';
import { withoutLiveTurns } from '../../traffic/recordings/shared-turns.js';
import type { TakeDestination } from '../../traffic/recordings/write.js';
import { saltFor } from '../../traffic/replay/hidden/identities.js';
import { ReplayIndex } from '../../traffic/replay/index.js';
import { Redactor } from '../../traffic/secrets/redactor.js';
import { type SecretRules, secretRules } from '../../traffic/secrets/rules.js';
import { loadScanner } from '../../traffic/secrets/scanner.js';
import type { SessionAbout } from '../journal/sessions.js';
import type { Mode, ModeRules } from '../modes.js';
import { MODES, sourcesFor } from '../modes.js';
import type { AnswerSource } from '../sources/source.js';
import type { FateOfTake } from './old-takes.js';
import { keptOf, OldTakes } from './old-takes.js';
import { asRecorded, chooseUpstreams, functionsUpstream, type UpstreamChoice } from './upstreams.js';

export type RecordCommand = (recording: string, flag: '--fresh' | '--reuse') => string;

const recordAlone: RecordCommand = (recording, flag) => `toolreel record ${recording} ${flag}`;

export interface PlanOptions extends UpstreamChoice {
  /** Replay draws on all of them. `record` adds to the first, and `reuse` reads all. */
  recordings: readonly string[];
  /** In replay, a recording that does not exist counts as empty, as for a case that overrides answer. */
  mayBeMissing?: boolean;
  manifest?: string;
  /** For a caller that prepares many recordings on one manifest. */
  readManifest?(file: string): Promise<Manifest>;
  fresh?: boolean;
  /** Under `fresh`, what becomes of each old take. By default all are replaced. */
  fateOf?: FateOfTake;
  /** The case that is being recorded. */
  case?: string;
  reuse?: boolean;
  timing?: 'instant' | 'recorded';
  /** The command that records one of them again, the way these sessions are started. */
  recordCommand?: RecordCommand;
  /** For a caller that reads what a live model asked for. Replay has no use for its turns. */
  withLiveTurns?: boolean;
  /** For upkeep: these recordings under these pins, whether or not they were made with them. */
  given?: { recordings: Recording[]; pins: Pin[] };
}

/** Everything that the sessions on one recording share. Making it checks the pins, and changes nothing on disk. */
export interface SessionPlan {
  project: Project;
  mode: Mode;
  rules: ModeRules;
  sourcesOf(upstream: Upstream, kind: Call['kind'], isInWorkspace?: boolean): readonly AnswerSource[];
  upstreams: Upstream[];
  resolvers: ReadonlyMap<string, Resolver>;
  /** One of `resolvers`. Its upstream is among `upstreams` only if the config or a recording has it. */
  functions: Resolver;
  pins: Pin[];
  secrets: SecretRules;
  /** For the fingerprints in a new take. */
  salt: string;
  /** Whether any answer may come from the index. */
  servesRecorded: boolean;
  index: ReplayIndex;
  sentTools: SentToolsPin;
  about: SessionAbout;
  timing: 'instant' | 'recorded';
  /** Where takes go. `replaces` lasts until a take has replaced them. */
  target: Omit<TakeDestination, 'id'> | undefined;
  /** What `--fresh` found when it began. */
  oldTakes: OldTakes | undefined;
  /** This records, or every take has a call. So an agent that makes none has probably gone round the proxy. */
  expectsCalls: boolean;
  recordCommand: RecordCommand;
  /** What the user should hear before anything runs. */
  notes: string[];
}

function loadRecordings(
  project: Project,
  { mode, recordings, mayBeMissing, fresh }: PlanOptions,
): Recording[] {
  return recordings.flatMap((name, position) => {
    if (MODES[mode].isOffline && !mayBeMissing) return readRecording(project, name);
    if (!fresh || position > 0) return findRecording(project, name) ?? [];
    // `--fresh` is the cure for a damaged recording, so it takes from the old one only what can be read.
    try {
      return findRecording(project, name) ?? [];
    } catch {
      return [];
    }
  });
}

function notesOn(
  { config }: Project,
  recordings: readonly Recording[],
  upstreams: readonly Upstream[],
  options: PlanOptions,
  sentTools: SentToolsPin,
): string[] {
  const tools = upstreams.filter(({ kind }) => kind !== 'model');
  const notes: string[] = [];
  for (const { name, head, takes } of MODES[options.mode].isOffline ? recordings : []) {
    const listed = listingPins(takes, head.pins);
    if (listed.size > 0)
      notes.push(
        `"${name}" is pinned to the tools/list it recorded: only "toolreel drift" can verify that against the server`,
      );
    if (
      head.pins.length > 0 ||
      sentTools.names.length > 0 ||
      head.upstreams.every((upstream) => upstream.kind === 'model' || listed.has(upstream.name))
    )
      continue;
    notes.push(
      `"${name}" is unpinned: it was recorded with no manifest, so a change to the tools goes unnoticed`,
    );
  }
  if (tools.length === 0 || tools.some(({ manifest }) => !manifest)) return notes;
  const listed = tools.flatMap(({ manifest }) => manifest?.tools.map(({ name }) => name) ?? []);
  const touched = Object.values(config.tools).flatMap(({ touches }) => touches ?? []);
  const bound = Object.entries(config.tools).flatMap(([name, tool]) =>
    tool.http || tool.when ? [name] : [],
  );
  for (const name of new Set([...Object.keys(config.tools), ...touched])) {
    if (typeof name !== 'string' || name.includes(' /') || listed.includes(name) || bound.includes(name))
      continue;
    const suggestion = didYouMean(name, listed);
    if (suggestion)
      notes.push(`toolreel.yaml names the tool "${name}", which the manifest lacks.${suggestion}`);
  }
  return notes;
}

/** A recording that cannot be used does not know how it was made, so its advice is put in the caller's terms here. */
export async function planSessions(project: Project, options: PlanOptions): Promise<SessionPlan> {
  try {
    return await buildPlan(project, options);
  } catch (error) {
    const { recordings, recordCommand } = options;
    if (!(error instanceof ToolreelError) || !error.next || !recordCommand) throw error;
    const next = recordings.reduce(
      (text, name) => text.replace(recordAlone(name, '--fresh'), () => recordCommand(name, '--fresh')),
      error.next,
    );
    throw new ToolreelError(error.code, error.message, next, { exitCode: error.exitCode, cause: error });
  }
}

async function buildPlan(project: Project, options: PlanOptions): Promise<SessionPlan> {
  const { config } = project;
  const { mode, fresh, reuse = false } = options;
  const rules = MODES[mode];
  const [name] = options.recordings;
  const found = options.given?.recordings ?? loadRecordings(project, options);
  const renewed = fresh ? found.find((recording) => recording.name === name) : undefined;
  const kept = found.flatMap((recording) =>
    recording === renewed ? keptOf(recording, options.fateOf) : recording,
  );
  const recordedPins = found.toReversed().flatMap(({ head }) => head.pins);
  const pins =
    options.given?.pins ?? (await currentPins(project, options.manifest, recordedPins, options.readManifest));
  for (const recording of options.given ? [] : kept)
    checkPins(recording, pins, rules.savesTakes && recording.name === name ? 'add a take' : 'replay');
  for (const recording of options.given ? [] : kept) checkListings(recording);

  // With `--fresh`, upstreams that are named anew replace the old ones.
  const isNamedAnew = fresh && Object.keys(config.upstreams).length + (options.upstreams?.length ?? 0) > 0;
  const upstreams = chooseUpstreams(
    project,
    (isNamedAnew ? kept : found).flatMap(({ head }) => head.upstreams),
    pins,
    options,
  );
  const functions = new Resolver(functionsUpstream(project, upstreams, pins, options), config.tools);
  const secrets = secretRules(config.redact, process.env);
  if (!rules.isOffline) secrets.scanner = await loadScanner();
  const resolvers = new Map(
    upstreams.map((upstream) => [upstream.name, new Resolver(upstream, config.tools)]),
  );
  resolvers.set(functions.upstream.name, functions);
  // A write on an upstream that this process does not serve is part of the state all the same.
  const unserved =
    rules.isOffline && options.upstreams
      ? chooseUpstreams(
          project,
          kept.flatMap(({ head }) => head.upstreams),
          pins,
          { mode },
        )
      : [];
  const readers = new Map([
    ...unserved.map((upstream) => [upstream.name, new Resolver(upstream, config.tools)] as const),
    ...resolvers,
  ]);
  const index = new ReplayIndex(readers, secrets.names, reuse);
  const takes = kept.flatMap((recording) => recording.takes).sort(oldestFirst);
  for (const [upstream, pages] of takes.flatMap((take) => [...listPagesIn(take)]))
    resolvers.get(upstream)?.learnTools(pages.flatMap(({ tools }) => tools));
  const servesRecorded = rules.isOffline || reuse;
  const explored = servesRecorded ? kept.flatMap((recording) => recording.explored ?? []) : [];
  // Ranked as older than every take, an explored answer is served only where no take has one.
  // Whoever gives the recordings means to show or rewrite all of them.
  const loaded =
    options.given || options.withLiveTurns ? takes : takes.map((take) => withoutLiveTurns(take, readers));
  index.addAll([...explored.sort(oldestFirst), ...loaded]);

  const redactor = new Redactor(secrets);
  const recorded = upstreams.map((upstream) => asRecorded(upstream, (text) => redactor.text(text)));
  const now = (kept[0]?.takes[0] ?? kept[0]?.explored?.[0])?.now ?? asFixedTime(new Date().toISOString());
  const dir = rules.savesTakes && name !== undefined ? recordingDir(project, name) : undefined;
  const oldTakes = fresh && dir ? new OldTakes(dir, renewed, options.fateOf) : undefined;
  const sentTools = sentToolsIn(index);
  return {
    project,
    mode,
    rules,
    sourcesOf: (upstream, kind, isInWorkspace) => sourcesFor(upstream, kind, rules, reuse, isInWorkspace),
    upstreams,
    resolvers,
    functions,
    pins,
    secrets,
    salt: saltFor(found.flatMap((recording) => recording.takes)),
    servesRecorded,
    index,
    sentTools,
    about: {
      recordings: [...options.recordings],
      upstreams: recorded,
      pins: pins.map(({ upstream, file, manifest }) => ({ upstream, file, hash: manifest.hash })),
      now,
      modelPrices: config.modelPrices,
      toolRules: toolRulesFor(
        config,
        upstreams,
        pins.map(({ manifest }) => manifest),
      ),
    },
    timing: options.timing ?? config.timing ?? 'instant',
    target:
      dir && name
        ? {
            name,
            dir,
            now,
            head: { format: HEAD_FORMAT, upstreams: recorded, pins },
            case: options.case,
            replaces: oldTakes?.replaced,
          }
        : undefined,
    oldTakes,
    expectsCalls:
      rules.savesTakes ||
      (rules.isOffline && takes.length > 0 && index.takes.every(({ calls }) => calls.length > 0)),
    recordCommand: options.recordCommand ?? recordAlone,
    notes: notesOn(project, kept, upstreams, options, sentTools),
  };
}

function sentToolsIn({ takes }: ReplayIndex): SentToolsPin {
  const pin = new SentToolsPin();
  for (const take of takes) {
    for (const call of take.calls)
      if (call.subject.kind === 'model' && !take.file.calls[call.position]?.sameTools)
        pin.add(take.resolve(call));
  }
  return pin;
}

/** Whether any call may go out over the network. */
export function goesLive({ upstreams, sourcesOf }: SessionPlan): boolean {
  return upstreams.some(
    (upstream) => upstream.origin && sourcesOf(upstream, 'model').some(({ kind }) => kind === 'live'),
  );
}
