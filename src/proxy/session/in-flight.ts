import { setTimeout as sleep } from 'node:timers/promises';

/** Something that is waiting or streaming now, with the way to end it at once. */
export interface OpenWork {
  cancel(): void;
  /** A stream is not waited for when its session ends. */
  readonly isStream: boolean;
}

/** How long a call that is still on its way may take to finish once its session ends. */
const CLOSE_GRACE_MS = 2000;
const CANCEL_EVERY_MS = 50;

/** The calls of one session that have not ended yet. */
export class CallsInFlight {
  private readonly open = new Set<OpenWork>();
  private readonly idleWaiters: (() => void)[] = [];
  private running = 0;
  private receiving = 0;

  /** `drain` waits for every call between `enter` and `leave`. */
  enter(): void {
    this.running++;
  }

  leave(): void {
    this.running--;
    this.wakeIfIdle();
  }

  /** Counts a request from its first byte: a session that ends by itself waits for it. */
  receive(request: Promise<void>): Promise<void> {
    this.receiving++;
    request.then(this.received, this.received);
    return request;
  }

  private readonly received = (): void => {
    this.receiving--;
    this.wakeIfIdle();
  };

  private wakeIfIdle(): void {
    if (!this.isBusy && this.idleWaiters.length > 0) for (const wake of this.idleWaiters.splice(0)) wake();
  }

  get isBusy(): boolean {
    return this.running + this.receiving > 0;
  }

  /** Settles once no call is on its way. */
  idle(): Promise<void> {
    return this.isBusy ? new Promise((wake) => this.idleWaiters.push(wake)) : Promise.resolve();
  }

  /** Returns the way to withdraw it. */
  cancelOnClose(work: OpenWork): () => void {
    this.open.add(work);
    return () => this.open.delete(work);
  }

  /** Ends streams, gives other calls a moment to finish, and then ends those too. */
  async drain(): Promise<void> {
    const idle = this.idle();
    const deadline = performance.now() + CLOSE_GRACE_MS;
    while (this.running > 0) {
      await Promise.race([idle, sleep(CANCEL_EVERY_MS)]);
      for (const work of this.open) if (work.isStream || performance.now() > deadline) work.cancel();
    }
    // A stream is left over when the journal failed under it.
    for (const work of this.open) work.cancel();
  }
}
