import * as z from 'zod';
import { jsonObject, listOf, orEmpty, section, word } from './fields.js';
import { upstreamUrl, variableName } from './proxy.js';

export const judgeBackendSchema = word(['jev', 'llm']);
export type JudgeBackend = z.infer<typeof judgeBackendSchema>;

export const judgeApiSchema = word(['typesafe', 'cloudflare', 'openai', 'anthropic']);
export type JudgeApi = z.infer<typeof judgeApiSchema>;

/** For each API: its backend, and the variable from which its own SDK reads the credential. */
export const JUDGE_APIS: Record<JudgeApi, { backend: JudgeBackend; keyEnv: string }> = {
  typesafe: { backend: 'jev', keyEnv: 'TYPESAFE_API_KEY' },
  cloudflare: { backend: 'jev', keyEnv: 'CLOUDFLARE_API_TOKEN' },
  openai: { backend: 'llm', keyEnv: 'OPENAI_API_KEY' },
  anthropic: { backend: 'llm', keyEnv: 'ANTHROPIC_API_KEY' },
};

/** Holds the judge's credential for any API, apart from a key that the agent uses. */
export const JUDGE_KEY_VARIABLE = 'TOOLREEL_JUDGE_API_KEY';

export const judgeSchema = section({
  backend: judgeBackendSchema.optional(),
  api: judgeApiSchema.optional(),
  model: z.string().trim().min(1).optional(),
  /** The model that replies must name, where a gateway or a local server gives it another name. */
  resolvedModel: z.string().min(1).optional(),
  url: upstreamUrl.optional(),
  keyEnv: variableName.optional(),
  rubric: z.string().min(1).optional(),
  /** A chat judge's prompt file. */
  prompt: z.string().optional(),
  /** More fields for a chat request, such as `temperature`. */
  parameters: jsonObject.optional(),
  /** `always` also judges trials that a check has failed. */
  when: word(['passed', 'always']).default('passed'),
  evidence: orEmpty(
    section({
      tools: listOf(z.string()).optional(),
      omit: listOf(z.string()).default([]),
    }),
  ),
  maxChars: z.int().positive().optional(),
  /** Seconds for each attempt. */
  timeout: z.number().positive().max(3600).optional(),
  attempts: z.int().min(1).max(10).default(3),
  concurrency: z.int().min(1).max(64).default(4),
  references: z.string().default('evals/references.jsonl'),
}).superRefine(({ api, backend }, context) => {
  if (!api || !backend || JUDGE_APIS[api].backend === backend) return;
  const message = `${api} belongs to the backend ${JUDGE_APIS[api].backend}, not ${backend}`;
  context.addIssue({ code: 'custom', path: ['api'], message });
});
export type JudgeConfig = z.infer<typeof judgeSchema>;
