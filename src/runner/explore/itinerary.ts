import type { Case } from '../../project/config/cases.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import type { Call } from '../../traffic/calls/call.js';
import { answerOf, type IndexedTake } from '../../traffic/replay/recorded.js';
import { isAboutData } from '../../traffic/replay/writes.js';
import { plainName } from '../../traffic/values/vocabulary.js';
import { toolKeyOf } from './guess/habits.js';
import type { ToolSketch } from './guess/slots.js';
import { keyCallsOf } from './key-calls.js';
import { stepsOfTrial } from './missed-calls.js';
import { SendPermission } from './permission.js';
import { plannedCallOf } from './planned-calls.js';
import { RequestBuilder } from './requests.js';
import { addSequence, type StateNode, stateNode, type TreeStep, waysThrough } from './state-tree.js';
import { ownTakes, type ProjectSurvey } from './survey.js';

/** An agent looks around most before it acts, and a good run goes the way of the key. */
const WEIGHTS = { first: 4, withinKey: 1.5, endOfKey: 1, ofTake: 0.5 };

/** Every visit ranks its guesses anew, and the calls of the newest takes give more of them than it can send. */
const MAX_CALLS_KNOWN = 500;

/** Such a tool is guessed at only if an agent has called it. */
const HANDS_OUT_SECRETS = /(^|_)(token|secret|password|credential|api_key)s?(_|$)/;

/** All that `explore` means to do for one case. Nothing has been sent. */
export interface Itinerary {
  one: Case;
  ways: StateNode[][];
  /** The read tools that guesses may go to. */
  tools: ToolSketch[];
  /** The calls of the key and of the case's takes. Their args are clues in every state. */
  known: Call[];
  builder: RequestBuilder;
  permission: SendPermission;
  /** Wanted calls at or after a write that is not sent. */
  unreachable: Call[];
  /** By reason: the tools that are not sent. */
  skipped: Map<string, Set<string>>;
}

/** A write that the API turned down leads to no other state. */
function callsOf(take: IndexedTake, isKept: (status: number) => boolean = () => true): Call[] {
  return take.calls
    .filter(({ subject, write }) => isAboutData(subject) && (write || subject.effect === 'read'))
    .filter((recorded) => isKept(recorded.answered ? answerOf(recorded).status : 599))
    .map((recorded) => take.resolve(recorded));
}

function readToolsFor(
  { builder, permission }: Pick<Itinerary, 'builder' | 'permission'>,
  survey: ProjectSurvey,
  skip: (tool: string, reason: string) => void,
): ToolSketch[] {
  return [...survey.sketches.values()].filter((sketch) => {
    const example = survey.examples.find((call) => toolKeyOf(plannedCallOf(call)) === toolKeyOf(sketch));
    const call =
      example ??
      builder.build({ ...sketch, args: Object.fromEntries(sketch.required.map((arg) => [arg, '1'])) });
    if (call?.effect !== 'read' || !builder.serves(sketch)) return false;
    if (!example && HANDS_OUT_SECRETS.test(plainName(sketch.tool))) return false;
    const objection = permission.objectionToTool(call);
    if (objection) skip(sketch.tool, objection);
    return !objection;
  });
}

/** With `missed`, it follows those trials in place of the key and the takes. */
export function itineraryOf(
  one: Case,
  plan: SessionPlan,
  survey: ProjectSurvey,
  missed?: readonly TrajectoryEntry[][],
): Itinerary {
  const { project } = survey;
  const takes = ownTakes(one, plan);
  const made = takes.flatMap((take) => callsOf(take, (status) => status < 400));
  const examples = [...made.filter(({ kind }) => kind === 'tool'), ...survey.examples];
  const builder = new RequestBuilder(plan.resolvers, project.config.tools, examples);
  const permission = new SendPermission(project, one, plan.index, survey);
  const skipped = new Map<string, Set<string>>();
  const skip = (tool: string, reason: string): void =>
    void skipped.set(reason, (skipped.get(reason) ?? new Set()).add(tool));
  const upstreams = plan.upstreams.filter(({ kind }) => kind !== 'model');
  const key = keyCallsOf(one, { upstreams, builder, made }, missed ? () => {} : skip);

  const first = stateNode();
  const unreachable = new Map<string, Call>();
  const add = (steps: TreeStep[], weightAt: (done: number) => number): void => {
    // The states after a write that is not sent cannot be reached.
    const end = steps.findIndex(({ call }) => call.effect === 'write' && permission.objectionTo(call));
    const stop = steps[end]?.call;
    if (stop) skip(stop.tool, permission.objectionTo(stop) as string);
    for (const { call, isWanted } of stop ? steps.slice(end) : [])
      if (isWanted) unreachable.set(call.key, call);
    addSequence(first, stop ? steps.slice(0, end) : steps, weightAt);
  };
  for (const trial of missed ?? []) {
    const steps = stepsOfTrial(trial, plan.resolvers, survey.modelNames);
    const firstMiss = steps.findIndex(({ isWanted }) => isWanted);
    if (firstMiss !== -1) add(steps, (done) => Number(done > firstMiss));
  }
  if (missed) {
    // One of these checks the sandbox.
    for (const calls of takes.map((take) => callsOf(take))) {
      const end = calls.findIndex(({ effect }) => effect === 'write');
      add(
        calls.slice(0, end === -1 ? undefined : end).map((call) => ({ call, isWanted: false })),
        () => 0,
      );
    }
  } else {
    first.weight = WEIGHTS.first;
    add(
      key.map((call) => ({ call, isWanted: true })),
      (done) => (done === key.length ? WEIGHTS.endOfKey : WEIGHTS.withinKey),
    );
    const ofTake = key.some(({ effect }) => effect === 'write') ? WEIGHTS.ofTake : WEIGHTS.endOfKey;
    for (const take of takes)
      add(
        callsOf(take).map((call) => ({ call, isWanted: false })),
        () => ofTake,
      );
  }
  const tools = readToolsFor({ builder, permission }, survey, skip);
  return {
    one,
    ways: waysThrough(first),
    tools,
    known: [...key, ...made.slice(0, MAX_CALLS_KNOWN)],
    builder,
    permission,
    unreachable: [...unreachable.values()],
    skipped,
  };
}
