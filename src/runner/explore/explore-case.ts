import { DEFAULT_SUBJECT } from '../../project/config/suite.js';
import { Runtime } from '../../proxy/runtime.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import type { Call } from '../../traffic/calls/call.js';
import { writeVisits } from '../../traffic/recordings/explored.js';
import { newTakeId, type TakeDestination } from '../../traffic/recordings/write.js';
import { variableScrubber } from '../../traffic/secrets/variables.js';
import { resetSandbox } from '../sandbox.js';
import { GuessAllotment } from './allotment.js';
import type { Expedition } from './expedition.js';
import { GrowingRecording } from './growing-recording.js';
import { ReadGuesser } from './guess/guesser.js';
import type { GuessedCall } from './guess/ranking.js';
import type { Itinerary } from './itinerary.js';
import { LiveVisit } from './live-visit.js';
import { plannedCallOf, witnessedCallOf } from './planned-calls.js';
import { type StateNode, stepsIn } from './state-tree.js';
import { inputOf, type ProjectSurvey } from './survey.js';
import { Walk } from './walk.js';

/** The args of the key and of other takes are known, although not on this way. */
const WEIGHT_OF_KNOWN = 0.8;

/** Explores one case: each way through its states, and the guesses in each. */
export class CaseExplorer {
  /** Answers that the recording did not have. */
  added = 0;
  /** Calls of the key or of a run that still have no answer. */
  readonly unanswered = new Set<Call>();
  readonly allotment: GuessAllotment;
  private readonly file = newTakeId();
  /** What was guessed in each state. Another way through it sees the same. */
  private readonly guessed = new Map<StateNode, [GuessedCall, Call][]>();
  private live: { plan: SessionPlan; runtime: Runtime } | undefined;
  private readonly recording: GrowingRecording;
  private visits = 0;
  private hasWritten = false;

  constructor(
    private readonly itinerary: Itinerary,
    private readonly survey: ProjectSurvey,
    private readonly expedition: Expedition,
  ) {
    this.recording = new GrowingRecording(() => survey.planOf(itinerary.one, 'replay'));
    this.allotment = new GuessAllotment(itinerary.ways, expedition.limits.maxCalls);
    for (const { call, isWanted } of itinerary.ways.flat().flatMap(stepsIn))
      if (isWanted) this.unanswered.add(call);
  }

  private async openVisit(recorded: SessionPlan): Promise<[LiveVisit, TakeDestination]> {
    const { project } = this.survey;
    const { one } = this.itinerary;
    if (!this.live) {
      const recording = await this.survey.planOf(one, 'record');
      const plan = { ...recording, target: recording.target && { ...recording.target, explored: this.file } };
      this.live = { plan, runtime: await Runtime.start(project, [plan]) };
    }
    const { plan, runtime } = this.live;
    await resetSandbox({
      project,
      case: one,
      setup: plan,
      slot: { subject: DEFAULT_SUBJECT, case: one.id, trial: this.visits++ },
      seconds: one.timeout ?? project.config.timeout,
      stop: this.expedition.stop,
      environment: { scrub: variableScrubber(project.config.redact, process.env) },
    });
    return [
      new LiveVisit(runtime, plan, one, recorded.index),
      { ...plan.target, id: this.file } as TakeDestination,
    ];
  }

  private async guessIn(node: StateNode, walk: Walk, guesser: ReadGuesser): Promise<void> {
    const earlier = this.guessed.get(node);
    for (const [guess, call] of earlier ?? []) {
      const answer = walk.recall(call);
      guesser.answered(guess, answer && witnessedCallOf(call, answer.response));
    }
    if (earlier) return;
    const made: [GuessedCall, Call][] = [];
    this.guessed.set(node, made);
    const keys = new Set(node.reads.keys());
    for (const { call } of node.reads.values()) guesser.ranking.passOver(plannedCallOf(call));
    for (let left = this.allotment.open(node); left > 0 && !walk.isOver && this.expedition.hasCallsLeft; ) {
      const guess = guesser.ranking.next();
      if (!guess) return;
      const call = this.itinerary.builder.build(guess);
      if (call?.effect !== 'read' || keys.has(call.key)) continue;
      keys.add(call.key);
      const [sent, repeated] = [this.expedition.sent, walk.repeatedReads];
      const answer = walk.recall(call) ?? (await walk.ask(call, true));
      const cost =
        Number(answer ? answer.from !== 'take' : this.expedition.sent > sent) + walk.repeatedReads - repeated;
      left -= cost;
      this.allotment.spend(cost);
      this.added += Number(answer?.from === 'sandbox');
      made.push([guess, call]);
      guesser.answered(guess, answer && witnessedCallOf(call, answer.response));
    }
  }

  private async follow(way: readonly StateNode[], walk: Walk): Promise<void> {
    const { one, tools, known } = this.itinerary;
    // The way's own reads rank high too, and must not crowd out the guesses.
    const ownReads = new Set(way.flatMap(({ reads }) => [...reads.keys()])).size;
    const guesser = new ReadGuesser(
      this.survey.habits,
      tools,
      { id: one.id, input: inputOf(one) },
      this.expedition.limits.maxCalls + ownReads,
    );
    for (const call of known) guesser.see(plannedCallOf(call), WEIGHT_OF_KNOWN);
    for (const node of way) {
      for (const { call } of stepsIn(node)) {
        const answer = walk.recall(call) ?? (await walk.ask(call, false));
        if (!answer && call.effect === 'write') return;
        if (!answer) continue;
        this.unanswered.delete(call);
        this.added += Number(answer.from === 'sandbox');
        if (answer.changesState) guesser.ranking.enterNewState();
        guesser.see(witnessedCallOf(call, answer.response) ?? plannedCallOf(call), 1);
      }
      await this.guessIn(node, walk, guesser);
    }
  }

  /** An earlier visit's checks may have passed by luck, on a sandbox that was just as wrong. */
  private dropVisits(): void {
    const dir = this.live?.plan.target?.dir;
    if (dir) writeVisits(dir, this.file, []);
  }

  /** The recording, as it is after the last visit, answers what it can of `work`. */
  private async walk(work: (walk: Walk) => Promise<void>): Promise<void> {
    const { itinerary, expedition } = this;
    const plan = await this.recording.current();
    const walk = new Walk({
      itinerary,
      expedition,
      index: plan.index,
      checks:
        this.visits === 0
          ? { count: this.allotment.firstChecks, mayBeRebuilt: true }
          : { count: 1, mayBeRebuilt: plan.index.world.isRebuilt },
      openVisit: () => this.openVisit(plan),
    });
    try {
      await work(walk);
    } finally {
      const visit = await walk.close();
      if (visit) this.recording.add(visit);
      this.hasWritten ||= walk.hasWritten;
      if (!walk.isTrusted) this.dropVisits();
    }
  }

  private async checkReset(first: StateNode, walk: Walk): Promise<void> {
    const guesses = (this.guessed.get(first) ?? []).map(([, call]) => call);
    for (const call of [...stepsIn(first).map((step) => step.call), ...guesses]) walk.recall(call);
    await walk.checkReset();
  }

  async run(): Promise<void> {
    const { ways } = this.allotment;
    const { stop } = this.expedition;
    try {
      for (const way of ways) if (!stop.aborted) await this.walk((walk) => this.follow(way, walk));
      const first = ways[0]?.[0];
      if (first && this.hasWritten && !stop.aborted) await this.walk((walk) => this.checkReset(first, walk));
    } finally {
      await this.live?.runtime.close();
    }
  }
}
