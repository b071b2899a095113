import { EXIT_COULD_NOT_RUN, EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { displayPath } from '../../base/files/display-path.js';
import { preview } from '../../base/json/differences.js';
import { catchStopSignals, exitCodeOf } from '../../base/processes/signals.js';
import { figure, plural, truncatedItems } from '../../base/text/figures.js';
import { print, say } from '../../base/text/terminal.js';
import { runFolder } from '../../evaluation/runs/latest.js';
import { readRun } from '../../evaluation/runs/run.js';
import { type Case, loadCases } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import { type Selection, selectCases } from '../../project/config/selection.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import type { SessionPlan } from '../../proxy/session/plan.js';
import { Expedition } from './expedition.js';
import { CaseExplorer } from './explore-case.js';
import { type Itinerary, itineraryOf } from './itinerary.js';
import { describeReach, describeSkipped } from './listing.js';
import { missedTrialsIn } from './missed-calls.js';
import { ProjectSurvey } from './survey.js';

export interface ExploreOptions {
  selection: Selection;
  /** A run folder, or true for the latest. */
  from?: string | true;
  maxCalls: number;
  maxCredits: number;
  manifest?: string;
  dryRun?: boolean;
  /** Asked once, after the writes and tools are listed. */
  mayGoAhead(): Promise<boolean>;
}

const PROGRESS_MS = 5000;
const MAX_UNANSWERED_SHOWN = 10;

async function surveyed(
  survey: ProjectSurvey,
  all: readonly Case[],
  chosen: readonly Case[],
): Promise<Map<Case, SessionPlan>> {
  const plans = new Map<Case, SessionPlan>();
  for (const one of all.filter(({ retired, recordings }) => !retired && recordings.length > 0)) {
    // The model's turns show the names that a rule may know a tool by.
    const plan = await survey.planOf(one, 'replay', true).catch((error) => {
      // A case that is only learned from need not be in order.
      if (chosen.includes(one) || !(error instanceof ToolreelError)) throw error;
    });
    if (plan) await survey.add(one, plan);
    if (plan && chosen.includes(one)) plans.set(one, plan);
  }
  return plans;
}

/** Gives the exit code. */
async function exploreAll(
  itineraries: readonly Itinerary[],
  survey: ProjectSurvey,
  options: ExploreOptions,
): Promise<number> {
  const [signals, stop] = [catchStopSignals(), new AbortController()];
  void signals.received.then((signal) => stop.abort(signal));
  let [heading, lastLine] = ['', performance.now()];
  const tell = (message: string): void => {
    say(`${heading}: ${message}`);
    lastLine = performance.now();
  };
  const expedition: Expedition = new Expedition(survey.project, options, stop.signal, () => {
    if (performance.now() - lastLine > PROGRESS_MS) tell(`${plural(expedition.sent, 'call')} so far`);
  });
  const total = { added: 0, sent: 0 };
  const unanswered: string[] = [];
  try {
    for (const [at, itinerary] of itineraries.entries()) {
      if (stop.signal.aborted) break;
      const { id } = itinerary.one;
      heading = `[${at + 1}/${itineraries.length}] ${id}`;
      expedition.beginCase(itineraries.length - at);
      const explorer = new CaseExplorer(itinerary, survey, expedition);
      await explorer.run();
      const states = plural(new Set(explorer.allotment.ways.flat()).size, 'state');
      tell(
        expedition.sent > 0
          ? `${plural(explorer.added, 'new answer')} in ${states}, from ${plural(expedition.sent, 'call')}`
          : 'nothing sent',
      );
      total.added += explorer.added;
      total.sent += expedition.sent;
      for (const call of [...explorer.unanswered, ...(options.from ? itinerary.unreachable : [])]) {
        const objection = itinerary.permission.objectionTo(call);
        unanswered.push(`${id}: ${call.tool} ${preview(call.args, 100)}${objection ? `: ${objection}` : ''}`);
      }
    }
  } finally {
    signals.release();
  }
  const credits = expedition.credits > 0 ? `, for ${figure(expedition.credits)} credits` : '';
  const next = total.added > 0 ? ' Commit the recordings.' : '';
  print([
    `Explored ${plural(total.added, 'new answer')} with ${plural(total.sent, 'live call')}${credits}.${next}`,
  ]);
  const again = 'Run it again to go on: what is explored is not paid for twice.';
  if (stop.signal.aborted) {
    say(`interrupted by ${stop.signal.reason}. ${again}`);
    return exitCodeOf(stop.signal.reason);
  }
  if (unanswered.length > 0)
    say(
      ['these calls still have no answer:', ...truncatedItems(unanswered, MAX_UNANSWERED_SHOWN)].join('\n'),
    );
  for (const limit of expedition.limitsMet)
    say(`${limit} held calls back. Run it again with more: what is explored is not paid for twice.`);
  if (expedition.faults.size === 0) return options.from && unanswered.length > 0 ? EXIT_FINDING : 0;
  say([...expedition.faults, again].join('\n'));
  return EXIT_COULD_NOT_RUN;
}

/** Widens the recordings of the chosen cases, with no agent and no model. Gives the exit code. */
export async function explore(project: Project, options: ExploreOptions): Promise<number> {
  const cases = loadCases(project);
  const selected = selectCases(cases, options.selection);
  recoverInterrupted(project);
  const run =
    options.from === undefined
      ? undefined
      : runFolder(project, options.from === true ? undefined : options.from);
  const missed = run === undefined ? undefined : missedTrialsIn(run);
  const chosen = selected.filter(({ id }) => missed?.has(id) ?? true);
  if (run && chosen.length === 0) {
    print([`${displayPath(run)} has no miss to explore from.`]);
    return 0;
  }
  const survey = new ProjectSurvey(project, options.manifest ?? (run && readRun(run).launch?.manifest));
  const plans = await surveyed(survey, cases, chosen);
  const itineraries = [...plans].map(([one, plan]) => itineraryOf(one, plan, survey, missed?.get(one.id)));
  const upstreams = new Map(
    [...plans.values()].flatMap((plan) => plan.upstreams.map((one) => [one.name, one] as const)),
  );
  const reach = describeReach(itineraries, upstreams);
  const heading = `For ${plural(itineraries.length, 'case')}, at most ${plural(options.maxCalls, 'live call')} each:`;
  print([...(reach.length > 0 ? [heading] : []), ...reach, ...describeSkipped(itineraries)]);
  if (reach.length === 0) {
    say(
      survey.sketches.size > 0
        ? 'there is nothing that explore may send'
        : 'no tool is known yet: record the cases first, with "toolreel run --record"',
    );
    return options.dryRun ? 0 : EXIT_COULD_NOT_RUN;
  }
  if (options.dryRun) return 0;
  if (await options.mayGoAhead()) return exploreAll(itineraries, survey, options);
  say('nothing was sent. To send these calls, run it again with --yes.');
  return EXIT_FINDING;
}
