import { preview } from '../base/json/differences.js';
import { plural } from '../base/text/figures.js';
import { say } from '../base/text/terminal.js';
import { lastWords } from '../evaluation/grader/outcome.js';
import type { Slot } from '../evaluation/runs/trial.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { describeMiss } from '../project/trajectory/wording.js';
import type { Attempt } from './attempt.js';
import type { RunOptions } from './options.js';

const MAX_TROUBLES_SHOWN = 10;
const REDRAW_MS = 100;
/** A CI log hears from a slow run this often. */
const PLAIN_LINE_MS = 10_000;
const BAR_WIDTH = 20;
const CLEAR_LINE = '\r\x1b[K';

function callLines({ seq, tool, args, outcome, status, miss }: TrajectoryEntry): string[] {
  const line = `${seq}. ${tool} ${preview(args, 160)}: ${outcome}${status === null ? '' : ` ${status}`}`;
  return [line, ...(miss ? describeMiss(miss).map((detail) => `   ${detail}`) : [])];
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** A bar on a terminal, and plain lines elsewhere. */
export class Progress {
  private done = 0;
  private readonly shownErrors = new Set<string>();
  private troubled = 0;
  private total = 0;
  private readonly started = performance.now();
  private lastLine = this.started;
  /** By case and subject: how many trials are left, and how many there were. */
  private readonly groups = new Map<string, { left: number; trials: number; troubled: number }>();
  private readonly isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly timer = this.isTerminal ? setInterval(() => this.draw(), REDRAW_MS).unref() : undefined;

  constructor(
    private readonly options: Pick<RunOptions, 'verbose' | 'isReportNext'>,
    private readonly namesSubject: boolean,
  ) {}

  private groupName(slot: Slot): string {
    return this.namesSubject ? `${slot.case} (${slot.subject})` : slot.case;
  }

  name(slot: Slot): string {
    return `${this.groupName(slot)} trial ${slot.trial}`;
  }

  expect(slot: Slot): void {
    const group = this.groups.get(this.groupName(slot)) ?? { left: 0, trials: 0, troubled: 0 };
    this.groups.set(this.groupName(slot), { ...group, left: group.left + 1, trials: group.trials + 1 });
    this.total++;
  }

  say(message: string): void {
    if (this.isTerminal) process.stderr.write(CLEAR_LINE);
    say(message);
    this.lastLine = performance.now();
  }

  private draw(): void {
    const bar = '█'.repeat(Math.floor((BAR_WIDTH * this.done) / this.total)).padEnd(BAR_WIDTH, '░');
    const troubled = this.troubled > 0 ? `, ${this.troubled} in trouble` : '';
    const line = `${bar} ${this.done}/${this.total} trials${troubled}, ${seconds(performance.now() - this.started)}`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  }

  /** An error ends with the agent's last words, often a long traceback, and these are printed once. */
  private errorText(error: string, stderr = ''): string {
    const { verbose, isReportNext } = this.options;
    const [fault = error] = error.includes('\n') ? error.split(/: |\n/) : [];
    if (fault === error) return error;
    if (verbose) return error.replace(lastWords(stderr), '');
    if (isReportNext) return fault;
    if (this.shownErrors.has(error)) return `${fault}, as above`;
    this.shownErrors.add(error);
    return error;
  }

  /** `troubles` are the trial's findings, other than its misses and its error. */
  finished(slot: Slot, { trajectory, record, stderr }: Attempt, troubles: readonly string[]): void {
    const misses = trajectory.filter(({ outcome }) => outcome === 'unrecorded');
    const isTroubled = misses.length + troubles.length > 0 || record.error !== null;
    const troubleLines = (): string[] => [
      ...(record.error ? [this.errorText(record.error, stderr)] : []),
      ...troubles,
    ];
    this.done++;
    this.troubled += Number(isTroubled);
    const count = `[${this.done}/${this.total}]`;
    const head = `${count} ${this.name(slot)}: ${plural(trajectory.length, 'call')}, ${seconds(record.latencyMs)}`;
    if (this.options.verbose) {
      const said = [
        `answer: ${preview(record.answer, 400)}`,
        ...(stderr ? [`stderr: ${stderr.trimEnd()}`] : []),
      ];
      this.say([head, ...trajectory.flatMap(callLines), ...said, ...troubleLines()].join('\n'));
    } else if (isTroubled && this.troubled <= MAX_TROUBLES_SHOWN) {
      this.say([head, ...misses.slice(0, 3).flatMap(callLines), ...troubleLines()].join('\n'));
    } else if (!this.isTerminal && performance.now() - this.lastLine > PLAIN_LINE_MS) this.say(head);

    const group = this.groups.get(this.groupName(slot));
    if (!group || this.isTerminal || this.options.verbose) return;
    group.troubled += Number(isTroubled);
    if (--group.left > 0) return;
    const troubled = group.troubled > 0 ? `, ${group.troubled} in trouble` : '';
    this.say(`${count} ${this.groupName(slot)}: ${plural(group.trials, 'trial')} run${troubled}`);
  }

  close(): void {
    clearInterval(this.timer);
    if (this.isTerminal) process.stderr.write(CLEAR_LINE);
  }
}
