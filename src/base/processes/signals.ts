import { constants } from 'node:os';
import { withResolvers } from '../promise.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Keeps these signals from ending the process until `release`, so that it can save its work. */
export function catchStopSignals(): { received: Promise<NodeJS.Signals>; release(): void } {
  const { promise: received, resolve: listener } = withResolvers<NodeJS.Signals>();
  for (const signal of STOP_SIGNALS) process.on(signal, listener);
  return {
    received,
    release() {
      for (const signal of STOP_SIGNALS) process.off(signal, listener);
    },
  };
}

/** As a shell reports it. */
export function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}
