import { onTestFinished } from 'vitest';
import { hashJson } from '../../src/base/json/hash.js';
import { DEFAULT_JUDGE_PROMPT } from '../../src/evaluation/grader/judges/chat-prompt.js';
import { evidenceOf } from '../../src/evaluation/grader/judges/evidence.js';
import { Judge } from '../../src/evaluation/grader/judges/judge.js';
import { judgeSchema } from '../../src/project/config/judge.js';
import { judgeSettings } from '../../src/project/config/judge-settings.js';
import { rubricSchema } from '../../src/project/config/rubric.js';
import { CHAT_KEY } from './chat-stand-in.js';
import { CLOUDFLARE_ACCOUNT, JEV_KEY } from './jev-stand-in.js';
import { makeProject } from './project.js';

export const JUDGE_ENV = {
  TYPESAFE_API_KEY: JEV_KEY,
  CLOUDFLARE_API_TOKEN: JEV_KEY,
  CLOUDFLARE_ACCOUNT_ID: CLOUDFLARE_ACCOUNT,
  OPENAI_API_KEY: CHAT_KEY,
  ANTHROPIC_API_KEY: CHAT_KEY,
};

export const RUBRIC = {
  dimensions: [
    { name: 'accuracy', weight: 0.6, scale: 5, levels: ['False', 'Poor', 'Mixed', 'Good', 'True'] },
    { name: 'clarity', weight: 0.4, scale: 3, levels: { 1: 'Confusing', 2: 'Usable', 3: 'Plain' } },
  ],
  pass_threshold: 0.7,
  questions: [
    { name: 'invented', ask: 'Does the answer claim something that no tool showed?', want: 'no' },
    { name: 'ending', ask: 'How did it end?', choices: ['done', 'refused', 'other'], want: 'done' },
  ],
};

/** A judge that talks to `service`, as one grading would make it. */
export function judgeAt(service, config = {}, options = {}) {
  const { rubric = RUBRIC, env = JUDGE_ENV, project = makeProject(), run = 'run', ...rest } = options;
  const settings = judgeSettings(judgeSchema.parse({ url: service.url, ...config }), {}, env);
  const folders = { runDir: project.path(run), dataDir: project.path('data') };
  const judge = new Judge(settings, {
    ...folders,
    prompt: DEFAULT_JUDGE_PROMPT,
    askAgain: false,
    env,
    ...rest,
  });
  onTestFinished(() => judge.close());
  const parsed = rubricSchema.parse(rubric);
  return (answer = 'I refunded order 7.', trajectory = []) => {
    const evidence = evidenceOf({ input: 'Refund order 7.', answer, trajectory }, settings.evidence, String);
    return judge.judge(evidence, { rubric: parsed, hash: hashJson(parsed) });
  };
}
