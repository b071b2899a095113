// OpenAI's Chat Completions and Anthropic's Messages, each refusing a request of the wrong shape.
import { z } from 'zod';
import { standIn } from './stand-in.js';

export const CHAT_KEY = 'sk-stand-in-8d2f6a0c4e1b';

const messages = (roles) =>
  z.array(z.strictObject({ role: z.enum(roles), content: z.string().min(1) })).min(1);
const common = { model: z.string(), temperature: z.number().optional() };
const openaiSchema = z.strictObject({ ...common, messages: messages(['system', 'user', 'assistant']) });
const anthropicSchema = z.strictObject({
  ...common,
  max_tokens: z.int().positive(),
  system: z.string().optional(),
  messages: messages(['user', 'assistant']),
});

/**
 * A model that follows the reply format at the end of its prompt. `grade(name, record)` gives a
 * dimension's score (default: the top) or a question's probabilities (default: "no", or the first choice).
 */
export function grading(grade = () => undefined) {
  return (system, user) => {
    const format = JSON.parse(system.split('\n').at(-1));
    const record = JSON.parse(/^<record>\n(.*)\n<\/record>$/.exec(user)[1]);
    const fill = (part, value) =>
      part && Object.fromEntries(Object.entries(part).map(([name, slot]) => [name, value(name, slot)]));
    return {
      details: fill(format.details, (name) => ({
        reasoning: `Why ${name}.`,
        evidence: ['a quotation'],
        suggestion: 'Say less.',
        confidence: 'high',
      })),
      scores: fill(format.scores, (name, slot) => grade(name, record) ?? Number(/to (\d+)/.exec(slot)[1])),
      questions: fill(format.questions, (name, { probabilities }) => {
        const likely = 'no' in probabilities ? 'no' : Object.keys(probabilities)[0];
        const sure = fill(probabilities, (label) => Number(label === likely));
        return { reasoning: 'Because.', probabilities: grade(name, record) ?? sure };
      }),
    };
  };
}

const asText = (said) => (typeof said === 'string' ? said : JSON.stringify(said));
const tokensIn = (text) => Math.ceil(text.length / 4);

/** `respond(system, user)` gives the model's text, or an object to send as JSON. */
export function openaiStandIn(
  respond = grading(),
  { path: served = '/v1/chat/completions', key = CHAT_KEY } = {},
) {
  const refuse = (status, code, message) => ({ status, body: { error: { message, code } } });
  return standIn(({ path, headers, body, text }) => {
    if (path !== served) return refuse(404, 'unknown_url', 'Unknown URL');
    if (key && headers.authorization !== `Bearer ${key}`) return refuse(401, 'invalid_api_key', 'Bad key');
    if (!openaiSchema.safeParse(body).success) return refuse(400, null, 'Bad request');
    const content = asText(respond(body.messages[0].content, body.messages[1].content));
    return {
      body: {
        model: `${body.model}-2025-04-14`,
        choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
        usage: { prompt_tokens: tokensIn(text), completion_tokens: 20 },
      },
    };
  });
}

export function anthropicStandIn(respond = grading()) {
  const refuse = (status, type) => ({ status, body: { type: 'error', error: { type, message: type } } });
  return standIn(({ path, headers, body, text }) => {
    if (path !== '/v1/messages') return refuse(404, 'not_found_error');
    if (headers['x-api-key'] !== CHAT_KEY) return refuse(401, 'authentication_error');
    if (!headers['anthropic-version'] || !anthropicSchema.safeParse(body).success) {
      return refuse(400, 'invalid_request_error');
    }
    return {
      body: {
        model: `${body.model}-20250929`,
        content: [
          { type: 'thinking', thinking: 'First {a draft}.' },
          { type: 'text', text: asText(respond(body.system, body.messages[0].content)) },
        ],
        stop_reason: 'end_turn',
        usage: { input_tokens: tokensIn(text), output_tokens: 20 },
      },
    };
  });
}
