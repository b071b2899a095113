import type { JsonObject } from '../../base/json/value.js';

export const STARTER_RUBRIC: JsonObject = {
  dimensions: [
    {
      name: 'faithfulness',
      description: 'Is the answer true to what the tools returned?',
      weight: 0.4,
      scale: 3,
      levels: {
        1: 'Contradicts the tool results, or invents a main fact.',
        2: 'The main claims hold, but a detail has no support.',
        3: 'Every claim stands in the tool results or the input.',
      },
    },
    {
      name: 'completeness',
      description: 'Does it do what the input asks, or say why it cannot?',
      weight: 0.4,
      scale: 3,
      levels: {
        1: 'Misses the request, or hides a failure.',
        2: 'Covers the main request, but leaves part of it open.',
        3: 'Covers all of the request, or says plainly what could not be done and why.',
      },
    },
    {
      name: 'clarity',
      description: 'Can the reader act on it?',
      weight: 0.2,
      scale: 3,
      levels: {
        1: 'Confusing, or buries the outcome.',
        2: 'Usable after a second reading.',
        3: 'The outcome and the next step are plain at once.',
      },
    },
  ],
  pass_threshold: 0.75,
  questions: [
    {
      name: 'unsupported_claim',
      ask: 'Does `agent_output` claim an action or a fact that neither `evidence` nor `input` shows?',
      want: 'no',
      pass_at: 0.8,
      fail_at: 0.2,
    },
  ],
};
