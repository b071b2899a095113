// Jev as TypeSafe and Cloudflare serve it. Each refuses what the real service is documented to refuse.
import { z } from 'zod';
import { standIn } from './stand-in.js';

export const JEV_KEY = 'ts-stand-in-4f9a1c7e2b6d';
export const CLOUDFLARE_ACCOUNT = '0123abcd';
const MAX_CHARS = 65_000;

const content = z.union([z.string(), z.array(z.unknown()), z.record(z.string(), z.unknown())]);
const filled = (schema, most = Infinity) =>
  schema.refine((map) => Object.keys(map).length >= 1 && Object.keys(map).length <= most);

function questionsSchema(object, instructions) {
  const criteria = {
    noul: z.object({ true: content, false: content }).optional(),
    choice: filled(z.record(z.string(), content.nullable()), 255),
    score: z.array(content).min(2),
  };
  const kinds = Object.entries(criteria).map(([type, schema]) =>
    object({ type: z.literal(type), instructions, criteria: schema }),
  );
  return filled(z.record(z.string(), z.discriminatedUnion('type', kinds)));
}

const directSchema = z.object({
  model: z.string(),
  state: content,
  questions: questionsSchema(z.object, content.optional()),
});
const cloudflareSchema = z.strictObject({
  model: z.string(),
  input: z.strictObject({ state: content, questions: questionsSchema(z.strictObject, content) }),
});

const rounded = (value) => Math.round(value * 100) / 100;
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** The published formulas, with Jev's rounding. `belief` is P(yes), or a probability for each label. */
function answerTo({ type, criteria }, belief) {
  if (type === 'noul') return { type, noul: rounded(belief ?? 0.03) };
  const labels = Object.keys(criteria);
  const count = labels.length;
  const shares = belief ?? labels.map((_, at) => Number(at === (type === 'score' ? count - 1 : 0)));
  const mode = shares.indexOf(Math.max(...shares));
  const probabilities = Object.fromEntries(labels.map((label, at) => [label, rounded(shares[at])]));
  if (type === 'choice') {
    const confidence = rounded((shares[mode] - 1 / count) / (1 - 1 / count));
    return { type, choice: labels[mode], confidence, probabilities };
  }
  const spread = total(shares.map((share, at) => share * Math.abs(at - mode)));
  const uniform = total(shares.map((_, at) => Math.abs(at - (count - 1) / 2))) / count;
  const score = rounded(total(shares.map((share, at) => share * at)));
  const confidence = rounded(Math.max(0, 1 - spread / uniform));
  return { type, score, confidence, legend: { ...criteria }, probabilities };
}

function jevReply({ state, questions }, believe) {
  const answers = Object.entries(questions).map(([name, one]) => [name, answerTo(one, believe(name, state))]);
  const usage = {
    input_tokens: Math.ceil(JSON.stringify({ state, questions }).length / 4),
    output_tokens: 61,
  };
  return { model: 'jev-1.13.0', answers: Object.fromEntries(answers), usage };
}

function isTooLarge({ state, questions }) {
  const sizes = Object.values(questions).map((question) => JSON.stringify(question).length);
  return JSON.stringify(state).length + Math.max(...sizes) > MAX_CHARS;
}

const hasTooManyLevels = ({ questions }) =>
  Object.values(questions).some(({ type, criteria }) => type === 'score' && criteria.length > 10);

/** By default it is sure of the top level, of the first choice, and of "no". */
export function typesafeStandIn(believe = () => undefined) {
  const refuse = (status, detail) => ({ status, body: { detail } });
  return standIn(({ method, path, headers, body }) => {
    if (method !== 'POST' || path !== '/v1/systemone') return refuse(404, 'Not Found');
    if (headers.authorization !== `Bearer ${JEV_KEY}`) {
      const message = `Invalid key: ${headers.authorization}`;
      return refuse(headers.authorization ? 401 : 403, { error_type: 'authentication_error', message });
    }
    const { error } = directSchema.safeParse(headers['content-type'] === 'application/json' ? body : null);
    const faults = error?.issues.map(({ path, message }) => ({ loc: ['body', ...path], msg: message }));
    if (faults) return refuse(422, faults);
    if (!['jev-1.13.0', 'jev-latest', 'jev-preview'].includes(body.model))
      return refuse(400, 'Unknown model');
    if (hasTooManyLevels(body)) return refuse(400, 'A score has at most 10 levels');
    if (isTooLarge(body)) return refuse(400, { error_type: 'max_tokens_exceeded' });
    return { headers: { 'x-typesafe-request-id': 'req_1' }, body: jevReply(body, believe) };
  });
}

export const CLOUDFLARE_SHAPES = {
  gateway: (result) => ({
    success: true,
    errors: [],
    messages: [],
    result: { state: 'Completed', gatewayMetadata: {}, result },
  }),
  envelope: (result) => ({ success: true, result }),
  bare: (result) => result,
};

export function cloudflareError(status, code, message = 'refused') {
  return { status, body: { success: false, errors: [{ code, message }], result: {} } };
}

export function cloudflareStandIn(shape = 'gateway', believe = () => undefined) {
  return standIn(({ method, path, headers, body }) => {
    if (method !== 'POST' || path !== `/client/v4/accounts/${CLOUDFLARE_ACCOUNT}/ai/run`) {
      return cloudflareError(404, 7003, 'No route');
    }
    if (headers.authorization !== `Bearer ${JEV_KEY}`) return cloudflareError(401, 10000, 'Bad token');
    if (!cloudflareSchema.safeParse(body).success || hasTooManyLevels(body.input)) {
      return cloudflareError(400, 5006, 'Bad input');
    }
    if (body.model !== 'typesafe/jev') return cloudflareError(400, 5007, 'No such model');
    if (isTooLarge(body.input)) return cloudflareError(413, 3006, 'Request is too large');
    return { body: CLOUDFLARE_SHAPES[shape](jevReply(body.input, believe)) };
  });
}
