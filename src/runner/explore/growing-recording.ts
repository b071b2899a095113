import type { SessionPlan } from '../../proxy/session/plan.js';
import type { Call } from '../../traffic/calls/call.js';
import type { Take } from '../../traffic/recordings/format.js';
import type { RecordedCall } from '../../traffic/replay/recorded.js';
import { SessionReplay } from '../../traffic/replay/session-replay.js';

/** A case's recording while it is explored. Each visit is added to it, which spares reading all the takes again. */
export class GrowingRecording {
  private plan: SessionPlan | undefined;

  constructor(private readonly read: () => Promise<SessionPlan>) {}

  async current(): Promise<SessionPlan> {
    this.plan ??= await this.read();
    return this.plan;
  }

  add(visit: Take): void {
    const index = this.plan?.index;
    index?.add(index.prepare(visit));
    // Where takes or visits disagree, their order decides which of them count, so they are read as replay reads them.
    if (index?.world.hasConflicts) this.plan = undefined;
  }
}

/** A visit that was added last would otherwise be served in place of the takes, as the newest. */
export class TakesFirstReplay extends SessionReplay {
  protected override preferenceFor(call: Call): (recorded: RecordedCall) => boolean {
    return super.preferenceFor(call) ?? (({ take }) => !take.file.explored);
  }
}
