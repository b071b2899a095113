import { connect } from 'node:net';
import { ToolreelError } from '../../../base/errors.js';
import type { Upstream } from '../../../traffic/calls/call.js';

/** As a URL spells them. */
const LOOPBACK_HOST =
  /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f:]+\])$/;
const PROBE_MS = 2000;

/** It connects and sends nothing. A server that is too busy to accept counts as running. */
function isRunning({ hostname, port, protocol }: URL): Promise<boolean> {
  const host = hostname.includes('localhost') ? 'localhost' : hostname.replace(/^\[|\]$/g, '');
  return new Promise((resolve) => {
    const socket = connect({
      host,
      port: Number(port) || (protocol === 'https:' ? 443 : 80),
      timeout: PROBE_MS,
    });
    const end = (running: boolean) => (): void => {
      socket.destroy();
      resolve(running);
    };
    socket.once('connect', end(true)).once('timeout', end(true)).on('error', end(false));
  });
}

/** Go's HTTP client, and others, never use a proxy for this machine. In replay they would reach the real server. */
export async function refuseRunningLoopback(upstreams: readonly Upstream[]): Promise<void> {
  for (const { name, origin, liveInReplay } of upstreams) {
    if (!origin || liveInReplay) continue;
    const url = new URL(origin);
    if (!LOOPBACK_HOST.test(url.hostname) || !(await isRunning(url))) continue;
    throw new ToolreelError(
      'usage',
      `the upstream "${name}" is running at ${origin}, and clients such as kubectl skip a forward proxy for this machine: replay could change it for real`,
      'Stop that server. If your agent does use the proxy for it, pass --allow-loopback, or set "allowLoopback: true" in toolreel.yaml or in startSession.',
    );
  }
}
