import { canonicalJson, isObject } from '../../../base/json/value.js';
import { wordsOf } from '../../../base/text/words.js';
import { saysChange } from '../effect.js';
import type { AskedCall } from './api.js';
import { carrierOf, plainValuesIn } from './same-call.js';
import { toolsSentIn } from './sent-tools.js';
import type { ModelTurn } from './turn.js';

/** How OpenAI Agents, LangGraph and Google's ADK name a handoff. A bank may name a tool so too. */
const HANDOFF_NAME = /^(?:transfer|hand_?off)_(?:back_)?to_/;
/** Codex's sub-agents run beside the agent, so no turn of theirs need fall within the call. */
const CODEX_AGENT_TOOL = /^(?:\w+\.)?(?:spawn|wait|resume|close)_agent$/;

/** Whether the call gave the conversation to another agent. `next` is the turn that came after the asking one. */
export function isHandoff({ tool, args, result }: AskedCall, asking: ModelTurn, next?: ModelTurn): boolean {
  const hasOtherTools =
    next !== undefined &&
    canonicalJson(toolsSentIn(next.request)) !== canonicalJson(toolsSentIn(asking.request));
  if (HANDOFF_NAME.test(tool)) return hasOtherTools || Object.keys(args).length === 0;
  // OpenAI Agents answers a handoff of any name in this way.
  return hasOtherTools && isObject(result?.value) && Object.keys(result.value).join() === 'assistant';
}

/** Whether a turn within the call shows it to be a sub-agent. `send_email` may have a model write the text. */
export function isSubAgent({ tool, args }: AskedCall, { url, request }: ModelTurn): boolean {
  if (/embed/i.test(url)) return false;
  if (!saysChange(tool) || wordsOf(tool).includes('agent')) return true;
  const isGivenTask = plainValuesIn(args).some(carrierOf({ upstream: '', tool: '', args: request }));
  return isGivenTask && toolsSentIn(request).length > 0;
}

export function steersAgent({ tool }: AskedCall): boolean {
  return CODEX_AGENT_TOOL.test(tool);
}
