import { canonicalJson } from '../../../base/json/canonical.js';
import { isObject } from '../../../base/json/value.js';
import { wordsOf } from '../../../base/text/words.js';
import { saysChange } from '../effect.js';
import { type AskedCall, resultValue } from './api.js';
import { carrierOf, plainValuesIn } from './same-call.js';
import { toolsSentIn } from './sent-tools.js';
import type { ModelTurn } from './turn.js';

/** How OpenAI Agents, LangGraph and Google's ADK name a handoff. A bank may name a tool so too. */
const HANDOFF_NAME = /^(?:transfer|hand_?off)_(?:back_)?to_/;
/** Codex's sub-agents run beside the agent, so no turn of theirs need fall within the call. */
const CODEX_AGENT_TOOL = /^(?:\w+\.)?(?:spawn|wait|resume|close)_agent$|^multi_agent\w*\./;

/** Whether the call gave the conversation to another agent. `next` is the turn that came after the asking one. */
export function isHandoff({ tool, args, result }: AskedCall, asking: ModelTurn, next?: ModelTurn): boolean {
  const hasOtherTools =
    next !== undefined &&
    canonicalJson(toolsSentIn(next.request)) !== canonicalJson(toolsSentIn(asking.request));
  if (HANDOFF_NAME.test(tool)) return hasOtherTools || Object.keys(args).length === 0;
  // OpenAI Agents answers a handoff of any name in this way.
  return hasOtherTools && isObject(result?.value) && Object.keys(result.value).join() === 'assistant';
}

/**
 * Whether the turns within a call, from the first to the last, show it to be a sub-agent. To run a model is not
 * enough: `send_email` may have one write the text, and `run_sql` the query.
 */
export function isSubAgent({ tool, args, result }: AskedCall, first: ModelTurn, last: ModelTurn): boolean {
  const { text } = last.api.wordsIn(last.reply);
  const returnsItsWords =
    text !== '' && canonicalJson(resultValue(text)) === canonicalJson(result?.value ?? null);
  if (returnsItsWords || wordsOf(tool).includes('agent')) return true;
  const hasTools = toolsSentIn(first.request).length + first.api.callsIn(first.reply).length > 0;
  const isGivenTask = plainValuesIn(args).some(carrierOf({ upstream: '', tool: '', args: first.request }));
  return hasTools && (isGivenTask || !saysChange(tool));
}

export function steersAgent({ tool }: AskedCall): boolean {
  return CODEX_AGENT_TOOL.test(tool);
}
