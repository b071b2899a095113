import { sum } from '../../base/arithmetic.js';
import { EXIT_COULD_NOT_RUN, EXIT_FINDING, ToolreelError } from '../../base/errors.js';
import { plural, truncatedList } from '../../base/text/figures.js';
import { print, say } from '../../base/text/terminal.js';
import { loadProject, type Project, type ProjectOptions } from '../../project/config/project.js';
import { recoverInterrupted } from '../../proxy/journal/recovery.js';
import { LiveApis } from '../../proxy/live/live-apis.js';
import type { Take } from '../../traffic/recordings/format.js';
import { listPagesIn } from '../../traffic/recordings/listings.js';
import { tidySideFiles } from '../../traffic/recordings/side-files.js';
import { writeHead, writeTake } from '../../traffic/recordings/write.js';
import { confirm } from './confirm.js';
import { describeRecordedCall, namesOrAll, rewriteTakes } from './recordings.js';
import { planRepin, type Repinning } from './repin-plan.js';

export interface RepinOptions extends ProjectOptions {
  manifest?: string;
  server: string[];
  dryRun?: boolean;
  yes?: boolean;
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? [`  ${title}`, ...[...new Set(lines)].map((line) => `    ${line}`)] : [];
}

function describePlan({
  recording,
  pins,
  changes,
  misfits,
  dropped,
  stranded,
  droppedTurns,
}: Repinning): string[] {
  const added = pins.filter(({ upstream }) => !recording.head.pins.some((pin) => pin.upstream === upstream));
  const turns = `also dropped: ${plural(droppedTurns, 'turn')} of the live model, which only pinned the old tools; the next take pins the new`;
  return [
    `${recording.name}:${changes.length + added.length === 0 ? ' the same tools, in another file or with other bindings' : ''}`,
    ...added.map(({ file }) => `  gets the pin ${file}`),
    ...section('what changed:', changes),
    ...section("recorded args that today's schemas refuse:", misfits),
    ...section(
      `${plural(dropped.length, 'call')} to drop and record again:`,
      dropped.map(describeRecordedCall),
    ),
    ...section(
      `${plural(stranded.length, 'call')} that came after a dropped write, and will no longer be served:`,
      stranded.map(describeRecordedCall),
    ),
    ...(droppedTurns > 0 ? [`  ${turns}`] : []),
  ];
}

const hasList = (take: Take): boolean => listPagesIn(take).size > 0;

function hasNothingToPin({ recording, pins, knowsSentTools }: Repinning): boolean {
  return pins.length === 0 && !knowsSentTools && !recording.takes.some(hasList);
}

/** A pin moves last, be it the head or a server's own list of tools. Until then, running again finds the same changes. */
function apply({ recording, pins, takes }: Repinning): void {
  const { dir, head } = recording;
  if (takes.some(hasList))
    for (const take of takes) if (!hasList(take) && !take.explored) writeTake(dir, head, take);
  rewriteTakes(recording, takes);
  writeHead(dir, { ...head, pins });
  tidySideFiles(dir);
}

async function planAll(
  project: Project,
  given: readonly string[],
  { manifest, server }: RepinOptions,
): Promise<Repinning[]> {
  const live = new LiveApis(project, server);
  const plans: Repinning[] = [];
  try {
    for (const name of namesOrAll(project, given)) plans.push(await planRepin(project, name, manifest, live));
  } finally {
    await live.close();
  }
  if (plans.length === 0)
    throw new ToolreelError('not_found', 'there is no recording to repin', 'Make one with: toolreel record');
  const unseen = plans.filter((plan) => hasNothingToPin(plan) && plan.knowsSentTools === false);
  const names = truncatedList(unseen.map(({ recording }) => `"${recording.name}"`));
  const notRun = `the agent has not run on ${names} since the newest take, so the tools that it sends to the model today are not known`;
  const runFirst = 'Run "toolreel eval" or "toolreel replay" once, and repin again.';
  if (unseen.length > 0 && plans.every(hasNothingToPin)) throw new ToolreelError('usage', notRun, runFirst);
  if (unseen.length > 0) say(`${notRun}\n${runFirst}`);
  if (plans.every(hasNothingToPin))
    throw new ToolreelError(
      'usage',
      'there is no manifest to pin to',
      'Pass --manifest FILE, or set "manifest:" in toolreel.yaml.',
    );
  return plans;
}

/** Gives the exit code. */
export async function repin(names: readonly string[], options: RepinOptions): Promise<number> {
  const project = await loadProject(options);
  recoverInterrupted(project);
  const plans = await planAll(project, names, options);
  const faults = new Set(plans.flatMap((plan) => plan.faults));
  for (const fault of faults) say(fault);
  const code = faults.size > 0 ? EXIT_COULD_NOT_RUN : 0;
  const moves = plans.filter(({ isCurrent }) => !isCurrent);
  print(moves.length > 0 ? moves.flatMap(describePlan) : ['No pin has to move.']);
  if (moves.length === 0 && plans.some(({ knowsSentTools }) => knowsSentTools))
    say(
      'the tools sent to the model are those of the agent\'s last run\nIf you have edited one since, run "toolreel eval" once, and repin again.',
    );
  if (moves.length === 0 || options.dryRun) return code;

  const lost = sum(moves.map(({ dropped, stranded }) => dropped.length + stranded.length));
  if (lost > 0 && !options.yes && !(await confirm(`Give up ${plural(lost, 'recorded answer')}?`))) {
    say(
      `nothing was changed: the new pin costs ${plural(lost, 'recorded answer')}\nAccept that with --yes, and then record again.`,
    );
    return EXIT_FINDING;
  }
  for (const move of moves) apply(move);
  const next =
    lost > 0
      ? ' Record what is missing with "toolreel record NAME --reuse" or "toolreel run --record --reuse".'
      : '';
  print([`Repinned ${plural(moves.length, 'recording')}.${next}`]);
  return code;
}
