import { type JudgeFlags, namesJudge } from '../../project/config/judge-settings.js';
import type { UpstreamConfig } from '../../project/config/proxy.js';
import { yamlText } from './yaml-text.js';

export interface StarterConfig {
  manifest?: string;
  upstream?: UpstreamConfig;
  /** Guessed routes, for tools that may be reached over HTTP. */
  bindings: Record<string, { http: string }>;
  agent?: string;
  /** The file with the agent's instructions. */
  instructions?: string;
  rubric: string;
  prompt: string;
}

function commentedOut(text: string): string {
  return text.replace(/^(?=[^#\n])/gm, '# ');
}

function upstreamBlock({ upstream }: StarterConfig): string {
  const note = `The agent reaches its tools at $TOOLREEL_URL${upstream?.command ? ', or by starting "toolreel mcp"' : ''}.`;
  if (upstream) return yamlText([note], { upstreams: { tools: upstream } });
  const todo = "Put the tool API's real address here before you record.";
  return yamlText([note, todo], { upstreams: { tools: { url: 'https://api.example.invalid' } } });
}

/** A wrong binding would give a request another tool's rules, so the guesses are commented out. */
function bindingsBlock({ bindings }: StarterConfig): string | undefined {
  if (Object.keys(bindings).length === 0) return undefined;
  const note = [
    "Where a request's path does not end in its tool's name, say which request is which tool.",
    'These are guesses: correct them, and take them out of the comment.',
  ];
  return commentedOut(yamlText(note, { tools: bindings }));
}

function agentBlock({ agent }: StarterConfig): string {
  const text = yamlText(["Any command. It reads a case's input on stdin, and prints its answer."], {
    agent: agent ?? 'python3 agent.py',
  });
  return agent ? text : commentedOut(text);
}

/** The judge is on only when a flag names one, so that a first eval needs no credential. */
function judgeBlock({ rubric, prompt }: StarterConfig, flags: JudgeFlags): string {
  const named = {
    backend: flags.judgeBackend,
    api: flags.judgeApi,
    model: flags.judgeModel,
    url: flags.judgeUrl,
  };
  if (namesJudge(flags)) return yamlText([], { judge: { ...named, rubric, prompt } });
  const note = 'A judge grades what code cannot check. This one needs TYPESAFE_API_KEY.';
  return commentedOut(yamlText([note], { judge: { backend: 'jev', rubric, prompt } }));
}

export function configText(starter: StarterConfig, flags: JudgeFlags): string {
  const { manifest, instructions } = starter;
  const blocks = [
    manifest && yamlText([], { manifest }),
    upstreamBlock(starter),
    bindingsBlock(starter),
    agentBlock(starter),
    instructions && yamlText(['The gate says when one of these has changed.'], { prompts: [instructions] }),
    judgeBlock(starter, flags),
  ];
  return blocks.filter(Boolean).join('\n');
}
