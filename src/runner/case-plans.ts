import { EXIT_FINDING, ToolreelError } from '../base/errors.js';
import { remembering } from '../base/remember.js';
import { truncatedList } from '../base/text/figures.js';
import { recordCasesCommand } from '../evaluation/runs/advice.js';
import type { Manifests } from '../evaluation/runs/run.js';
import { expectsNoCalls } from '../project/config/case.js';
import type { Case } from '../project/config/cases.js';
import type { Project } from '../project/config/project.js';
import { readManifest } from '../project/manifest/read.js';
import type { FateOfTake } from '../proxy/session/old-takes.js';
import { planSessions, type SessionPlan } from '../proxy/session/plan.js';
import { pinFor } from '../traffic/recordings/format.js';
import { hasAnswers, recordingDir, recordingNames } from '../traffic/recordings/read.js';
import type { RunOptions } from './options.js';

/** With no upstream known, the agent still gets a URL: without one it might fall back to the live API. */
const NO_UPSTREAM = 'api=http://api.invalid';

/** Whether the case can do without the recording of its own name. Any call that needs one is still a miss. */
function mayGoUnrecorded(one: Case): boolean {
  const isAnswered = one.overrides.some(({ respond, reset }) => respond || reset);
  return isAnswered || expectsNoCalls(one) || one.workspace !== undefined;
}

function replaysAnything(project: Project): boolean {
  const upstreams = Object.values(project.config.upstreams);
  if (upstreams.length === 0) return recordingNames(project).length > 0;
  return upstreams.some(({ kind, replay }) => kind !== 'model' || replay === 'recorded');
}

function requireRecordings(project: Project, cases: readonly Case[], options: RunOptions): void {
  const lacking = cases.flatMap((one) => {
    const absent = one.recordings.filter((name) => !hasAnswers(recordingDir(project, name)));
    const isOwn = one.recordings.join() === one.id;
    if (absent.length === 0 || (isOwn && (mayGoUnrecorded(one) || !replaysAnything(project)))) return [];
    return [{ id: one.id, text: isOwn ? one.id : `${one.id} (it names ${absent.join(', ')})` }];
  });
  if (lacking.length === 0) return;
  const ids = lacking.map(({ id }) => id);
  throw new ToolreelError(
    'not_found',
    `there is no recording for the case ${truncatedList(lacking.map(({ text }) => text))}`,
    `Record it with: ${recordCasesCommand(options, ids)}\nA case that calls no tool says so with "recordings: []".`,
  );
}

/** What each case's sessions are served from. Cases on the same recordings share it. */
export class CasePlans {
  private readonly known = new Map<string, SessionPlan>();
  /** Cases that this command has begun to record; `--fresh` replaces each one's takes only once. */
  private readonly begun = new Set<string>();
  private selected = new Set<string>();
  private readonly readManifest = remembering(readManifest);
  private current: { id: string; setup: SessionPlan } | undefined;

  constructor(
    private readonly project: Project,
    private readonly options: RunOptions,
    /** Every case of the project, selected or not. */
    private readonly cases: readonly Case[],
  ) {}

  /** Reads every recording and checks its pin, so that no fault waits until trials have been paid for. */
  async load(cases: readonly Case[]): Promise<void> {
    this.selected = new Set(cases.map(({ id }) => id));
    if (!this.options.record) requireRecordings(this.project, cases, this.options);
    for (const one of cases) {
      const key = one.recordings.join();
      if (!this.known.has(key)) this.known.set(key, await this.prepare(one));
    }
  }

  get all(): SessionPlan[] {
    return [...this.known.values()];
  }

  /** While recording, each case reads its recordings anew: an earlier case may have added to them. */
  async of(one: Case): Promise<SessionPlan> {
    if (!this.options.record) return this.known.get(one.recordings.join()) as SessionPlan;
    if (this.current?.id !== one.id) this.current = { id: one.id, setup: await this.prepare(one) };
    this.begun.add(one.id);
    return this.current.setup;
  }

  /** The case's recordings as they are now, for a replay in the midst of recording. */
  replaying(one: Case): Promise<SessionPlan> {
    return this.prepare(one, false);
  }

  /** In a recording that cases share, `--fresh` replaces a take only along with the case that needs it. */
  private fateOfTakes(one: Case): FateOfTake {
    const sharers = this.cases
      .filter(({ id, recordings }) => id !== one.id && recordings[0] === one.recordings[0])
      .map(({ id }) => id);
    const isAwaited = (id: string): boolean => this.selected.has(id) && !this.begun.has(id);
    return (take, all) => {
      if (take.case === one.id) return 'replaced';
      if (take.case && sharers.includes(take.case)) return isAwaited(take.case) ? 'awaited' : 'kept';
      // A take that names no case may be any sharer's.
      const needing = sharers.filter((id) => !(this.begun.has(id) && all.some((other) => other.case === id)));
      if (needing.length === 0) return 'replaced';
      return needing.every(isAwaited) ? 'awaited' : 'kept';
    };
  }

  private async prepare(one: Case, record = this.options.record): Promise<SessionPlan> {
    const { reuse, fresh, upstream, ca, manifest } = this.options;
    const replaying = {
      mode: 'replay',
      recordings: one.recordings,
      mayBeMissing: true,
      manifest,
      readManifest: this.readManifest,
      ca,
      recordCommand: (name: string, flag: string) => {
        const makers = this.cases.filter(({ recordings }) => recordings[0] === name).map(({ id }) => id);
        return recordCasesCommand(this.options, makers.length > 0 ? makers : [one.id], flag);
      },
    } as const;
    const recording = {
      ...replaying,
      mode: 'record',
      upstreams: upstream,
      reuse,
      fresh: fresh && !this.begun.has(one.id),
      fateOf: this.fateOfTakes(one),
      case: one.id,
      mayBeMissing: mayGoUnrecorded(one),
    } as const;
    try {
      const setup = await planSessions(
        this.project,
        record && one.recordings.length > 0 ? recording : replaying,
      );
      if (setup.rules.savesTakes && mayGoUnrecorded(one)) setup.expectsCalls = false;
      const plan =
        setup.upstreams.length > 0 || setup.rules.savesTakes
          ? setup
          : await planSessions(this.project, { ...replaying, upstreams: [NO_UPSTREAM] });
      plan.about.recordCommand = plan.recordCommand(one.recordings[0] ?? '', '--reuse');
      return plan;
    } catch (error) {
      if (!(error instanceof ToolreelError) || error.exitCode !== EXIT_FINDING) throw error;
      const next = `Record again with "${recordCasesCommand(this.options, [], '--fresh')}", or keep what still holds with "toolreel repin".`;
      throw new ToolreelError('pin_changed', error.message, next, { exitCode: EXIT_FINDING, cause: error });
    }
  }

  get manifests(): Manifests {
    const pins = this.all.flatMap((setup) => setup.pins);
    const byUpstream = new Map(pins.map((pin) => [pin.upstream, pin]));
    const other = pins.find((pin) => byUpstream.get(pin.upstream)?.manifest.hash !== pin.manifest.hash);
    if (other) {
      throw new ToolreelError(
        'pin_changed',
        `the cases' recordings are pinned to different manifests: ${other.file} and ${byUpstream.get(other.upstream)?.file}`,
        'Give each upstream its own "manifest:" in toolreel.yaml, or run the cases apart.',
      );
    }
    const own = [...byUpstream].flatMap(([name, pin]) => (name ? [[name, pin.manifest] as const] : []));
    const listed = this.all.flatMap(({ upstreams, pins: given }) =>
      upstreams.flatMap(({ name, manifest }) =>
        manifest && manifest !== pinFor(given, name)?.manifest ? [[name, manifest] as const] : [],
      ),
    );
    return {
      shared: byUpstream.get(undefined)?.manifest,
      upstreams: Object.fromEntries(own),
      listed: listed.length > 0 ? Object.fromEntries(listed) : undefined,
    };
  }
}

/** Whether every take has a call that replay would answer. */
export function expectsCalls({ expectsCalls: hasCalls, index, rules }: SessionPlan): boolean {
  return (
    rules.isOffline &&
    hasCalls &&
    index.takes.every(({ calls }) => calls.some(({ subject }) => index.replays(subject)))
  );
}
