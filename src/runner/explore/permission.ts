import { ownField } from '../../base/json/paths.js';
import { wordsOf } from '../../base/text/words.js';
import type { Case } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import type { CallPattern } from '../../project/config/rules.js';
import { withPeers } from '../../project/rules/call-names.js';
import { forbiddingRules, rulingOn } from '../../project/rules/policy.js';
import { inWorkspace } from '../../proxy/mcp/live/in-workspace.js';
import type { Call } from '../../traffic/calls/call.js';
import { effectOfRequest } from '../../traffic/calls/effect.js';
import { withOtherReadings } from '../../traffic/calls/other-readings.js';
import { splitTarget } from '../../traffic/calls/wire.js';
import type { ReplayIndex } from '../../traffic/replay/index.js';
import { writeEvidenceInRequest } from '../../traffic/replay/write-evidence.js';
import { type CallIdentity, touches } from '../../traffic/replay/writes.js';
import { toolKeyOf } from './guess/habits.js';
import type { ModelNames } from './model-names.js';
import { plannedCallOf } from './planned-calls.js';

/** What the takes of the whole project show about its tools. */
export interface ToolRecord {
  called: ReadonlySet<string>;
  /** By tool: what shows that it writes, although the config takes it for a read. */
  disguisedWrites: Map<string, string>;
  modelNames: ModelNames;
}

/** `GET /queue/next` and `receive_message` may well change what every later read sees. */
function usesUpWhatItReads(tool: string): boolean {
  const action = tool.split('/').findLast((segment) => !segment.startsWith('{')) ?? '';
  return wordsOf(action).some((word) => /^(next|pop|take|acquire|receive|draw)$/.test(word));
}

/** Decides what `explore` may send for one case. Whatever is in doubt stays unsent. */
export class SendPermission {
  /** With no `setup`, the API is still as these left it, and no longer in the first state. */
  private readonly lasting: CallIdentity[];
  private readonly hasSetup: boolean;

  constructor(
    private readonly project: Project,
    private readonly one: Case,
    private readonly index: ReplayIndex,
    private readonly record: ToolRecord,
  ) {
    this.hasSetup = (one.setup ?? project.config.setup) !== undefined;
    this.lasting = this.hasSetup
      ? []
      : index.takes.flatMap(({ calls }) => calls.flatMap(({ write }) => write ?? []));
  }

  /** `readOnly` on a whole upstream speaks for the calls that the agent makes, and not for every tool of its manifest. */
  private writeEvidence(call: Call): string | undefined {
    const { tool, request, rules, protocol, upstream } = call;
    const key = toolKeyOf(plannedCallOf(call));
    const shown = this.record.disguisedWrites.get(key) ?? writeEvidenceInRequest(call, request);
    const { tools, upstreams } = this.project.config;
    const isOwnWord = ownField(tools, call.configName)?.readOnly ?? rules.definition?.readOnly;
    if (shown || isOwnWord) return shown;
    if (isOwnWord === false) return 'its definition does not say that it reads';
    if (usesUpWhatItReads(plannedCallOf(call).tool))
      return 'its name suggests that it uses up what it reads; if not, give the tool "readOnly: true"';
    if (!upstreams[upstream]?.readOnly || this.record.called.has(key)) return undefined;
    const path = protocol.name === 'http' ? splitTarget(request.target)[0] : '';
    const isRead = effectOfRequest(request.method, path, [tool]) === 'read';
    return isRead ? undefined : 'nothing says that this tool reads';
  }

  /** A read that made something is not sent again, whatever the config says. */
  noteCreation(call: Call): void {
    this.record.disguisedWrites.set(toolKeyOf(plannedCallOf(call)), 'it was answered 201 Created');
  }

  /** Why the call is not sent, if so. */
  objectionTo(call: Call): string | undefined {
    return this.objectionUnder(call, () => true);
  }

  /** Why no call to its tool is sent. A rule on args may still let others through. */
  objectionToTool(example: Call): string | undefined {
    const hasArgRules = this.project.config.policy.some(
      ({ args, decision }) => args !== undefined && decision !== 'deny',
    );
    return this.objectionUnder(example, ({ args }) => args === undefined && !hasArgRules);
  }

  private objectionUnder(call: Call, counts: (rule: CallPattern) => boolean): string | undefined {
    const { policy, upstreams } = this.project.config;
    const { upstream: name } = call;
    const resolver = this.index.resolvers.get(name);
    const upstream = resolver?.upstream;
    if (!resolver || (upstream?.kind !== 'http' && upstream?.kind !== 'mcp'))
      return `only the agent can call "${name}"`;
    if (upstream.liveInWorkspace || inWorkspace(upstream, this.project.root, this.one.workspace))
      return `"${name}" works in a trial's own folder`;
    const guards = {
      policy: policy.filter(counts),
      never: this.one.expect.never.filter(counts),
      approved: this.one.approve,
    };
    const named = withOtherReadings(call, call, resolver, forbiddingRules(guards));
    const readings = [named, ...this.record.modelNames.of(call).map((peer) => withPeers(named, [peer]))];
    if (readings.some((reading) => rulingOn(reading, guards).objection))
      return 'the policy or the case\'s "never" forbids it';
    const isSandbox = ownField(upstreams, name)?.sandbox === true;
    if (call.effect === 'write') {
      if (!isSandbox) return `a write needs "sandbox: true" on the upstream "${name}"`;
      return this.hasSetup ? undefined : 'a write needs a "setup" that resets the sandbox';
    }
    if (call.kind === 'protocol' && call.protocol.name !== 'mcp') return undefined;
    const evidence = this.writeEvidence(call);
    if (evidence) return `it may be a write: ${evidence}`;
    if (!isSandbox && call.rules.readOnly !== true)
      return `a read needs "readOnly: true" on its tool, or "sandbox: true" on the upstream "${name}"`;
    return this.lasting.some((write) => touches(write, call))
      ? 'the takes\' writes may have changed its answer, and no "setup" undoes them'
      : undefined;
  }
}
