import { nounIn } from '../../../traffic/values/vocabulary.js';
import type { AgentHabits } from './habits.js';
import type { ToolSketch } from './slots.js';

/** For a tool that no take calls. In a large API, the unused ones share what this many would get. */
const UNUSED = { chance: 0.2, count: 15 };

const segmentsOf = ({ route = '' }: ToolSketch): string[] =>
  route
    .split('/')
    .slice(1)
    .map((segment) => (segment.startsWith('{') ? '{}' : segment));

/** `/issues/{id}/labels` is near `/issues/{id}`, and `get_order` is near `list_orders`. */
function nearness(tool: ToolSketch, used: ToolSketch): number {
  const [own, other] = [segmentsOf(tool), segmentsOf(used)];
  const parting = own.findIndex((segment, at) => segment !== other[at]);
  const shared = parting === -1 ? own.length : parting;
  if (shared > 0 && shared >= Math.min(own.length - 1, other.length)) return 1;
  if (nounIn(tool.tool) === nounIn(used.tool)) return own.length > 0 ? 0.3 : 1;
  return own.length === 0 ? 0.5 : shared > 1 ? 0.3 : 0.05;
}

/** How likely an agent is to call each of these tools. */
export function toolChances(habits: AgentHabits, tools: readonly ToolSketch[]): number[] {
  const used = tools.filter((sketch) => habits.shareOf(sketch) > 0);
  const unused = UNUSED.chance * Math.min(1, UNUSED.count / (tools.length - used.length));
  return tools.map((sketch) => {
    if (used.includes(sketch)) return Math.max(UNUSED.chance, Math.sqrt(habits.shareOf(sketch)));
    return unused * (used.length === 0 ? 1 : Math.max(...used.map((other) => nearness(sketch, other))));
  });
}
