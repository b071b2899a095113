import * as z from 'zod';
import { flag, jsonObject, listOf, orEmpty, section, word } from './fields.js';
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
  backend: judgeBackendSchema.optional().describe('The kind of judge: jev, or a chat model (llm).'),
  api: judgeApiSchema.optional().describe('The API through which the judge is reached.'),
  model: z.string().trim().min(1).optional().describe("The judge's model id."),
  resolvedModel: z
    .string()
    .min(1)
    .optional()
    .describe('The model that replies must name, where a gateway or a local server gives it another name.'),
  url: upstreamUrl.optional().describe("The API's base URL."),
  keyEnv: variableName.optional().describe("The variable that holds the judge's credential."),
  rubric: z.string().min(1).optional().describe('The rubric file.'),
  prompt: z.string().optional().describe("A chat judge's prompt file."),
  parameters: jsonObject.optional().describe('More fields for a chat request, such as temperature.'),
  when: word(['passed', 'always'])
    .default('passed')
    .describe('always also judges trials that a check has failed.'),
  evidence: orEmpty(
    section({
      tools: listOf(z.string()).optional().describe("Show only these tools' calls."),
      omit: listOf(z.string()).default([]).describe('Fields to leave out.'),
      diff: flag.default(true).describe("Show the diff of a case's workspace."),
    }),
  ).describe('What the judge is shown.'),
  maxChars: z.int().positive().optional().describe('The most characters that the judge is sent for a trial.'),
  timeout: z.number().positive().max(3600).optional().describe('Seconds for each attempt.'),
  attempts: z.int().min(1).max(10).default(3).describe('How often a request is tried.'),
  concurrency: z.int().min(1).max(64).default(4).describe('How many requests run at once.'),
  references: z
    .string()
    .default('evals/references.jsonl')
    .describe('The file of labelled trials that calibration reads.'),
}).superRefine(({ api, backend }, context) => {
  if (!api || !backend || JUDGE_APIS[api].backend === backend) return;
  const message = `${api} belongs to the backend ${JUDGE_APIS[api].backend}, not ${backend}`;
  context.addIssue({ code: 'custom', path: ['api'], message });
});
export type JudgeConfig = z.infer<typeof judgeSchema>;
