import type { Override } from '../../project/config/rules.js';
import { responseFor } from '../../traffic/calls/overrides.js';
import type { Answer, OfflineSource, PendingCall } from './source.js';

async function overridden(
  pending: PendingCall,
  { delay, reset, respond }: Override,
): Promise<Answer | undefined> {
  const { call } = pending;
  if (delay) await pending.wait(delay);
  if (reset) return { facts: { outcome: 'overridden' }, reply: undefined };
  if (!respond) return undefined;
  const given = call.protocol.respond?.(respond, call) ?? responseFor(respond);
  return { facts: { outcome: 'overridden', given }, reply: given };
}

/** A case's made-up answers. After a delay or for a patch, the answer itself comes from the next source. */
export const overrideSource: OfflineSource = {
  kind: 'override',
  answer(pending) {
    const { call, session } = pending;
    if (call.kind === 'protocol' && call.protocol.keepsConnection) return undefined;
    // An override for the model's call has met the recorded function already, and is not for what that sends.
    const { named, parent } = pending;
    pending.override = session.overrides.take(
      parent === undefined ? named : { ...named, aliases: call.aliases },
    );
    return pending.override && overridden(pending, pending.override);
  },
};
