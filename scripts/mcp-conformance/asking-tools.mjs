// The fixture's tools that ask the client something. The SDK turns these into requests on the stream for a legacy client.
import { randomUUID } from 'node:crypto';
import { inputRequired } from '@modelcontextprotocol/server';
import { z } from 'zod';

const form = (properties) =>
  inputRequired.elicit({ message: 'Please answer', requestedSchema: { type: 'object', properties } });
const field = (name) => form({ [name]: { type: 'string' } });
const sample = inputRequired.createMessage({
  messages: [{ role: 'user', content: { type: 'text', text: 'Say something' } }],
  maxTokens: 100,
});
const roots = inputRequired.listRoots();
const [options, titled] = [
  ['option1', 'option2'],
  ['value1', 'value2'].map((value) => ({ const: value, title: value })),
];

const DEFAULTS = form({
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
});
const ENUMS = form({
  untitledSingle: { type: 'string', enum: options },
  titledSingle: { type: 'string', oneOf: titled },
  legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
  untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
  titledMulti: { type: 'array', items: { anyOf: titled } },
});

/** For each tool, the questions of each round. */
const ROUNDS = {
  test_sampling: [{ sample }],
  test_elicitation: [{ user: field('username') }],
  test_elicitation_sep1034_defaults: [{ user: DEFAULTS }],
  test_elicitation_sep1330_enums: [{ user: ENUMS }],
  test_streaming_elicitation: [{ user: field('name') }],
  test_missing_capability: [{ sample }],
  test_input_required_result_elicitation: [{ user_name: field('name') }],
  test_input_required_result_sampling: [{ capital_question: sample }],
  test_input_required_result_capabilities: [{ sample }],
  test_input_required_result_list_roots: [{ client_roots: roots }],
  test_input_required_result_request_state: [{ confirm: form({ ok: { type: 'boolean' } }) }],
  test_input_required_result_tampered_state: [{ confirm: form({ ok: { type: 'boolean' } }) }],
  test_input_required_result_multiple_inputs: [
    { user_name: field('name'), greeting: sample, client_roots: roots },
  ],
  test_input_required_result_multi_round: [{ step1: field('name') }, { step2: field('color') }],
};

/** The round that each `requestState` was handed out in. */
const states = new Map();

function ask(rounds, { mcpReq }, finish) {
  const state = mcpReq.requestState();
  if (state !== undefined && !states.has(state)) throw new Error('unknown requestState');
  const current = states.get(state) ?? 0;
  const next = current + Number(Object.keys(rounds[current]).every((key) => mcpReq.inputResponses?.[key]));
  if (next === rounds.length)
    return finish({ type: 'text', text: `state-ok ${JSON.stringify(mcpReq.inputResponses)}` });
  const requestState = randomUUID();
  states.set(requestState, next);
  return inputRequired({ inputRequests: rounds[next], requestState });
}

export function addAskingTools(server, tool) {
  for (const [name, rounds] of Object.entries(ROUNDS))
    tool(name, (_, context) => ask(rounds, context, (block) => ({ content: [block] })), z.looseObject({}));
  server.registerPrompt('test_input_required_result_prompt', { description: 'Asks for context' }, (context) =>
    ask([{ user_context: field('context') }], context, (content) => ({
      messages: [{ role: 'user', content }],
    })),
  );
}
