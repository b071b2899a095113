import { namesOf } from '../project/rules/call-names.js';
import type { TrajectoryEntry } from '../project/trajectory/entry.js';
import { EDIT_TOOL, SHELL_TOOL } from '../traffic/calls/model/shell-calls.js';

type RealTool = 'function' | 'shell' | 'edit' | 'server' | 'workspace';

const HOW_TO_WRAP: Partial<Record<RealTool, (tool: string) => string>> = {
  function: (tool) =>
    `Wrap a function: recorded(${JSON.stringify(tool)}, fn) from "toolreel/tools", or in Python @recorded from toolreel.`,
  shell: () =>
    'List each program that must not run in toolreel.yaml: upstreams: { kubectl: { kind: command } }',
  edit: () => 'Give the case a workspace, so that the agent edits a copy.',
  server: () =>
    'List an MCP server under "upstreams:", and have the agent start it as: toolreel mcp --upstream NAME',
};

function realToolOf(entry: TrajectoryEntry, hasWorkspace: boolean): RealTool | undefined {
  const { kind, via, outcome, tool, ranInAgent } = entry;
  if (kind !== 'tool' || outcome === 'blocked') return undefined;
  if (!via) return outcome === 'live' ? 'workspace' : undefined;
  // An event log's web search is the provider's.
  if (via === 'model' ? !ranInAgent : tool === 'web_search') return undefined;
  const names = namesOf(entry).map((name) => name.tool);
  if (names.includes(EDIT_TOOL)) return hasWorkspace ? undefined : 'edit';
  if (names.includes(SHELL_TOOL)) return 'shell';
  return via === 'agent' || tool.startsWith('mcp__') ? 'server' : 'function';
}

/** The tools that ran for real in the trials of a replay. */
export class RealRuns {
  private readonly tools = new Map<string, RealTool>();

  /** An edit in a workspace changes only the trial's copy, so it is not named. */
  add(trajectory: readonly TrajectoryEntry[], hasWorkspace: boolean): void {
    for (const entry of trajectory) {
      const real = realToolOf(entry, hasWorkspace);
      if (real) this.tools.set(entry.tool, real);
    }
  }

  describe(): string[] {
    const sorted = [...this.tools].sort(([a], [b]) => (a < b ? -1 : 1));
    const unwrapped = sorted.filter(([, real]) => real !== 'workspace');
    const chosen = sorted.filter(([, real]) => real === 'workspace');
    const list = (tools: typeof sorted): string => tools.map(([tool]) => tool).join(', ');
    const advice = Object.entries(HOW_TO_WRAP).flatMap(([real, how]) => {
      const first = unwrapped.find(([, own]) => own === real);
      return first ? [how(first[0])] : [];
    });
    return [
      ...(unwrapped.length > 0
        ? [[`these tools ran for real in replay: ${list(unwrapped)}`, ...advice].join('\n')]
        : []),
      ...(chosen.length > 0
        ? [`these ran for real in the trial's copy, as "replay: live" asks: ${list(chosen)}`]
        : []),
    ];
  }
}
