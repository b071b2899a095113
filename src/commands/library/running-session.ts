import { ToolreelError } from '../../base/errors.js';
import { parseStoredJson, stringifyJson } from '../../base/json/value.js';
import { printable } from '../../base/text/terminal.js';
import type { TrajectoryEntry } from '../../project/trajectory/entry.js';
import { RepeatedItems } from '../../project/trajectory/repeated-items.js';
import { type OwnSession, processState } from '../../proxy/edges/functions/sessions.js';
import type { Gateway } from '../../proxy/gateway.js';
import { describeFailure, NO_CALLS } from './failure.js';
import type { CheckedOptions } from './options.js';
import type { Session } from './types.js';
import { watchUntilClosed } from './unclosed.js';

/** Only what Toolreel sets: a test may print a session, and the process's own variables hold keys. */
function variablesOf(gateway: Gateway): Record<string, string> {
  const always = gateway.environment({});
  const entries = Object.entries(gateway.environment(process.env));
  return Object.fromEntries(
    entries.filter(([name, value]) => name in always || value !== process.env[name]),
  ) as Record<string, string>;
}

/** A caller may change, clone or print it. The original has read-only lists, and messages that later sessions share. */
function copyOf(entry: TrajectoryEntry): TrajectoryEntry {
  return parseStoredJson(stringifyJson(entry)) as unknown as TrajectoryEntry;
}

export class RunningSession implements Session {
  readonly id: string;
  readonly url: string;
  readonly urls: Record<string, string>;
  readonly env: Record<string, string>;
  readonly #key: number;
  readonly #gateway: Gateway;
  readonly #options: CheckedOptions;
  readonly #stopWatching: () => void;
  readonly #forFunctions: OwnSession;
  #ended: Promise<TrajectoryEntry[]> | undefined;

  constructor(gateway: Gateway, options: CheckedOptions) {
    const { addresses } = gateway;
    const { defaultSession } = gateway.sessions;
    this.id = defaultSession.id;
    this.env = variablesOf(gateway);
    this.url = this.env.TOOLREEL_URL as string;
    this.urls = Object.fromEntries(addresses.all.map((one) => [one.upstream.name, addresses.url(one)]));
    this.#key = defaultSession.key;
    this.#gateway = gateway;
    this.#options = options;
    this.#stopWatching = watchUntilClosed(defaultSession);
    this.#forFunctions = {
      toolsUrl: addresses.toolsUrl(),
      addFinding: (message) => gateway.sessions.addFinding(message),
    };
    processState.open.add(this.#forFunctions);
  }

  run<T>(work: () => T): T {
    return processState.chosen.run(this.#forFunctions, work);
  }

  trajectory(): Promise<TrajectoryEntry[]> {
    return this.#ended ?? this.#read();
  }

  async close({ failed = false } = {}): Promise<void> {
    this.#ended ??= this.#end(!failed);
    const trajectory = await this.#ended;
    this.#stopWatching();
    const { tally } = this.#gateway.sessions;
    const { project } = this.#gateway.plan;
    if (tally.isIdle && this.#gateway.plan.expectsCalls && !this.#options.allowNoCalls)
      tally.findings.add(NO_CALLS);
    if (tally.exitCode !== 0)
      throw new ToolreelError(
        'session_failed',
        printable(describeFailure(tally, trajectory, project)),
        undefined,
        {
          exitCode: tally.exitCode,
        },
      );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #read(): Promise<TrajectoryEntry[]> {
    const entries: TrajectoryEntry[] = [];
    const repeats = new RepeatedItems();
    for await (const entry of this.#gateway.runtime.trajectory({ key: this.#key, id: this.id }))
      entries.push(repeats.shareIn(copyOf(entry)));
    return entries;
  }

  async #end(endedWell: boolean): Promise<TrajectoryEntry[]> {
    try {
      await this.#gateway.close(endedWell);
      return await this.#read();
    } finally {
      processState.open.delete(this.#forFunctions);
      await this.#gateway.runtime.close();
    }
  }
}
