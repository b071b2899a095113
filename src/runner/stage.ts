import type { Case } from '../project/config/cases.js';
import { DEFAULT_PORT, Gateway, type GatewayOptions } from '../proxy/gateway.js';
import type { Runtime } from '../proxy/runtime.js';
import type { SessionPlan } from '../proxy/session/plan.js';
import type { ClosedSession, ProxySession, SessionRules } from '../proxy/session/session.js';
import type { RunOptions } from './options.js';

/** One trial's session, and the listeners that lead to it. */
export interface Scene {
  gateway: Gateway;
  session: ProxySession;
  close(endedWell: boolean): Promise<ClosedSession>;
}

/** Where trials meet the proxy. */
export interface Stage {
  open(setup: SessionPlan, one: Case): Promise<Scene>;
  /** Gives the number of tool calls that belonged to no trial. */
  close(): Promise<number>;
}

function rulesOf({ overrides, expect, approve }: Case): SessionRules {
  const sought = [...(expect.calls ?? []), ...expect.saw, ...expect.decisions];
  const expected = sought.filter(({ args }) => args !== undefined);
  return { overrides, never: expect.never, approved: approve, expected };
}

/** A trial that records nothing has probably gone round the proxy. In replay, the grader judges that. */
function checkedForCalls(closed: ClosedSession, { rules, expectsCalls }: SessionPlan): ClosedSession {
  if (rules.savesTakes && expectsCalls && closed.tally.isIdle)
    closed.tally.findings.add(
      'the agent made no call through the proxy, so nothing was recorded. Point it at TOOLREEL_URL, or set allowNoCalls in the case.',
    );
  return closed;
}

/** Each trial has listeners of its own, on free ports. */
function separateStage(runtime: Runtime, options: GatewayOptions): Stage {
  return {
    async open(setup, one) {
      const gateway = await Gateway.open(runtime, setup, { ...options, rules: rulesOf(one) });
      try {
        const session = gateway.sessions.defaultSession;
        const close = (endedWell: boolean): Promise<ClosedSession> =>
          gateway.close(endedWell).then(async () => checkedForCalls(await session.close(), setup));
        return { gateway, session, close };
      } catch (error) {
        await gateway.close(false);
        throw error;
      }
    },
    close: async () => 0,
  };
}

/** The listeners stay on fixed ports from trial to trial, so that a service can keep its connections. */
function attachedStage(runtime: Runtime, options: GatewayOptions): Stage {
  let listening: Gateway | undefined;
  let strays = 0;
  const shapeOf = ({ upstreams }: SessionPlan): string =>
    upstreams.map(({ name, origin }) => name + origin).join();

  async function closeStrays(gateway: Gateway): Promise<void> {
    const closing = gateway.sessions.allOpen.map((session) => gateway.sessions.close(session, false));
    for (const { tally } of await Promise.all(closing)) strays += tally.outcomes.blocked;
  }
  async function close(): Promise<number> {
    if (listening) await closeStrays(listening);
    await listening?.close(false);
    return strays;
  }
  async function gatewayFor(setup: SessionPlan): Promise<Gateway> {
    if (listening && shapeOf(listening.plan) === shapeOf(setup)) return listening;
    await close();
    // Between trials no case's rules hold, so every tool call is blocked and nothing is saved.
    const idle = { ...setup, target: undefined };
    listening = await Gateway.open(runtime, idle, { ...options, rules: { never: [{}] } });
    return listening;
  }
  return {
    async open(setup, one) {
      const gateway = await gatewayFor(setup);
      await closeStrays(gateway);
      const session = gateway.sessions.openDefault(rulesOf(one), setup);
      return {
        gateway,
        session,
        close: async (endedWell) => checkedForCalls(await gateway.sessions.close(session, endedWell), setup),
      };
    },
    close,
  };
}

export function openStage(
  runtime: Runtime,
  { attach, host, port, intercept, allowLoopback, record }: RunOptions,
): Stage {
  // A run that records needs its upstreams running, also for the replays in between.
  const options = { host, intercept, allowLoopback: record || allowLoopback, oneSession: true };
  if (!attach) return separateStage(runtime, options);
  return attachedStage(runtime, { ...options, port: port ?? runtime.project.config.port ?? DEFAULT_PORT });
}
