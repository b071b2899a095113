import { loadFrugally } from '../base/processes/memory.js';
import { say } from '../base/text/terminal.js';
import type { Project } from '../project/config/project.js';
import type { GatewayOptions } from './gateway.js';
import { Gateway } from './gateway.js';
import { recoverInterrupted } from './journal/recovery.js';
import { MODES } from './modes.js';
import type { RuntimeOptions } from './runtime.js';
import { Runtime } from './runtime.js';
import { checkPolicyNames, checkSessionRuleNames } from './session/known-names.js';
import type { PlanOptions, SessionPlan } from './session/plan.js';
import { planSessions } from './session/plan.js';

export interface StartOptions extends PlanOptions, RuntimeOptions {
  /** The process is Toolreel's own, so its heap may be tuned. */
  isOwnProcess?: boolean;
  /** The gateway's options. They may need the runtime, as to read the trajectory of a session that ends. */
  gateway(runtime: Runtime): GatewayOptions;
}

/**
 * Starts the proxy for every command and the library: it finishes what a crash left, checks the recordings, and listens.
 * Close the gateway, and then its runtime. A run of many trials shares one runtime among the gateways that it opens.
 */
export async function startProxy(project: Project, options: StartOptions): Promise<Gateway> {
  recoverInterrupted(project);
  const load = (): Promise<SessionPlan> => planSessions(project, options);
  const plan = await (options.isOwnProcess && MODES[options.mode].isOffline ? loadFrugally(load) : load());
  const doubtfulNames = checkPolicyNames([plan], options.onlyNamed);
  const runtime = await Runtime.start(project, [plan], options);
  try {
    const gatewayOptions = options.gateway(runtime);
    doubtfulNames.push(...checkSessionRuleNames(plan, gatewayOptions.rules ?? {}));
    const gateway = await Gateway.open(runtime, plan, gatewayOptions);
    for (const note of [...plan.notes, ...doubtfulNames]) say(note);
    return gateway;
  } catch (error) {
    await runtime.close();
    throw error;
  }
}
