import * as z from 'zod';
import { word } from '../../../project/config/fields.js';
import type { JudgeSettings } from '../../../project/config/judge-settings.js';
import { labelsOf, type Rubric } from '../../../project/config/rubric.js';
import { type Backend, checkedReply, type Grades } from './backend.js';
import { systemPrompt } from './chat-prompt.js';
import { objectInChatReply } from './chat-reply.js';
import { chatBody, taggedData } from './chat-wire.js';
import { distributionOver, keyedBy } from './distribution.js';

const GRADE_KEYS = ['scores', 'details', 'questions'];

const detailSchema = z.object({
  reasoning: z.string(),
  evidence: z.array(z.string()),
  suggestion: z.string(),
  confidence: word(['high', 'medium', 'low']),
});

function gradesSchema({ dimensions, questions }: Rubric): z.ZodType<Grades> {
  const answers = questions.map((question): [string, z.ZodType<Grades['questions'][number]>] => [
    question.name,
    z.object({ reasoning: z.string(), probabilities: distributionOver(labelsOf(question)) }),
  ]);
  return z
    .object({
      scores: keyedBy(dimensions.map(({ name, scale }) => [name, z.number().min(1).max(scale)])).prefault({}),
      details: keyedBy(dimensions.map(({ name }) => [name, detailSchema])).prefault({}),
      questions: keyedBy(answers).prefault({}),
    })
    .transform(
      (reply) =>
        ({
          dimensions: dimensions.map(({ name, weight, scale }) => ({
            name,
            weight,
            scale,
            score: reply.scores[name],
            probabilities: null,
            ...reply.details[name],
          })),
          questions: questions.map(({ name }) => reply.questions[name]),
        }) as Grades,
    );
}

export function chatBackend(settings: JudgeSettings, template: string): Backend {
  return {
    request(evidence, rubric) {
      const system = systemPrompt(template, rubric);
      const user = taggedData('record', evidence);
      return { body: chatBody(settings, system, user), chars: system.length + user.length };
    },
    unwrap: (reply) => reply,
    gradesIn: (rubric) => {
      const schema = gradesSchema(rubric);
      return (reply, evidence) =>
        checkedReply(objectInChatReply(reply, { keys: GRADE_KEYS, shown: evidence }), schema);
    },
  };
}
