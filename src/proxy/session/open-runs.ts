import { randomBytes } from 'node:crypto';
import type { Call } from '../../traffic/calls/call.js';

/** Names the run that a request is made inside, or says `none`. */
export const INSIDE_HEADER = 'x-toolreel-inside';

/** A function or command that the agent's process has been told to run. */
export interface ToolRun {
  id: string;
  /** Its call's. */
  seq: number;
  isCommand: boolean;
  isOver: boolean;
  /** A request that it made was a write. */
  hasWritten: boolean;
  /** Takes the report of how it ended, and the way to answer that. */
  finish(report: string, reply: (status: number, body: string) => void): void;
}

/** The run that a call arrived in. It is certain when the caller said so, and not when only the timing did. */
export interface Enclosure {
  run: Pick<ToolRun, 'seq' | 'isOver' | 'hasWritten'>;
  isCertain: boolean;
}

/**
 * The `seq` of the call that this one is part of. Such a call never happens in replay, so it stays out of the take.
 * Where only the timing speaks, a read that no write came before does no harm there, and is kept in case the agent
 * made it itself. Leaving out one that the agent did make costs a miss.
 */
export function parentIn({ run, isCertain }: Enclosure, { kind, effect }: Call): number | undefined {
  const isPart = isCertain || (!run.isOver && kind === 'tool' && (effect === 'write' || run.hasWritten));
  return isPart ? run.seq : undefined;
}

/** The runs of one session that have not ended. There are none in replay. */
export class OpenRuns {
  private readonly byId = new Map<string, ToolRun>();
  private nonce: string | undefined;

  get all(): ToolRun[] {
    return [...this.byId.values()];
  }

  get hasBegunAny(): boolean {
    return this.nonce !== undefined;
  }

  begin(run: Pick<ToolRun, 'seq' | 'isCommand' | 'finish'>): ToolRun {
    this.nonce ??= randomBytes(6).toString('hex');
    const open = { ...run, id: `${run.seq}-${this.nonce}`, isOver: false, hasWritten: false };
    this.byId.set(open.id, open);
    return open;
  }

  end(run: ToolRun): void {
    run.isOver = true;
    this.byId.delete(run.id);
  }

  find(id: string): ToolRun | undefined {
    return this.byId.get(id);
  }

  /** What a function left running is still its work after it has returned. */
  marked(id: string): Enclosure | undefined {
    const [seq, nonce] = id.split('-');
    if (nonce === undefined || nonce !== this.nonce) return undefined;
    return { run: this.find(id) ?? { seq: Number(seq), isOver: true, hasWritten: false }, isCertain: true };
  }
}
