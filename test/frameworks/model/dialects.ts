// The three APIs that the frameworks speak, each whole and streamed.

export interface ToolCall {
  name: string;
  /** A text is the input of a custom tool, which only the Responses API has. */
  args: object | string;
}

/** One thing in the conversation that a request holds. */
export type Said = { user: string } | { call: ToolCall } | { result: string };

export interface Reply {
  id: string;
  model: string;
  text: string;
  calls: (ToolCall & { id: string })[];
}

export interface Dialect {
  read(request): Said[];
  whole(reply: Reply): object;
  events(reply: Reply, request): (object | string)[];
}

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('');
const callOf = ({ name, arguments: args }) => ({ call: { name, args: JSON.parse(args) } });
/** A stream cuts words and args anywhere. */
const pieces = (text) => text.match(/.{1,9}/gs) ?? [];

const responses: Dialect = {
  read: ({ input }) =>
    input.flatMap((item): Said[] => {
      if (item.type === 'function_call') return [callOf(item)];
      if (item.type === 'custom_tool_call') return [{ call: { name: item.name, args: item.input } }];
      if (item.type?.endsWith('_call_output')) return [{ result: textOf(item.output) }];
      return item.role === 'user' ? [{ user: textOf(item.content) }] : [];
    }),
  whole({ id, model, text, calls }) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    const words = text ? [{ type: 'message', id: `msg_${id}`, role: 'assistant', content }] : [];
    const asks = calls.map((call) => ({
      id: `fc_${call.id}`,
      call_id: `call_${call.id}`,
      name: call.name,
      ...(typeof call.args === 'string'
        ? { type: 'custom_tool_call', input: call.args }
        : { type: 'function_call', arguments: JSON.stringify(call.args) }),
    }));
    return {
      id: `resp_${id}`,
      object: 'response',
      created_at: Math.floor(Date.now() / 1000),
      model,
      status: 'completed',
      output: [...words, ...asks].map((item) => ({ ...item, status: 'completed' })),
      usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 },
    };
  },
  events(reply) {
    const response = responses.whole(reply);
    const items = response.output.flatMap((item, output_index) => {
      const [kind, text, empty] = {
        message: ['output_text', reply.text, { content: [] }],
        function_call: ['function_call_arguments', item.arguments, { arguments: '' }],
        custom_tool_call: ['custom_tool_call_input', item.input, { input: '' }],
      }[item.type];
      const place = { output_index, item_id: item.id, content_index: 0 };
      return [
        { type: 'response.output_item.added', output_index, item: { ...item, ...empty } },
        ...pieces(text).map((delta) => ({ type: `response.${kind}.delta`, ...place, delta })),
        { type: 'response.output_item.done', output_index, item },
      ];
    });
    return [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      ...items,
      { type: 'response.completed', response },
    ];
  },
};

const chat: Dialect = {
  read: ({ messages }) =>
    messages.flatMap(({ role, content, tool_calls = [] }): Said[] => {
      if (role === 'user') return [{ user: textOf(content) }];
      return role === 'tool'
        ? [{ result: textOf(content) }]
        : tool_calls.map((call) => callOf(call.function));
    }),
  whole({ id, model, text, calls }) {
    const asks = calls.map(({ id, name, args }) => ({
      id: `call_${id}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    }));
    const message = {
      role: 'assistant',
      content: text || null,
      ...(asks.length > 0 && { tool_calls: asks }),
    };
    return {
      id: `chatcmpl-${id}`,
      object: 'chat.completion',
      model,
      choices: [{ index: 0, message, finish_reason: asks.length > 0 ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
    };
  },
  events(reply, request) {
    const { choices, usage, ...head } = chat.whole(reply);
    const [{ message, finish_reason }] = choices;
    const chunk = (fields) => ({ ...head, object: 'chat.completion.chunk', ...fields });
    const deltas = [
      { role: 'assistant', content: '' },
      ...pieces(reply.text).map((content) => ({ content })),
      ...(message.tool_calls ?? []).flatMap((call, index) => [
        { tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] },
        ...pieces(call.function.arguments).map((piece) => ({
          tool_calls: [{ index, function: { arguments: piece } }],
        })),
      ]),
    ];
    return [
      ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
      ...(request.stream_options?.include_usage ? [chunk({ choices: [], usage })] : []),
      '[DONE]',
    ];
  },
};

const messages: Dialect = {
  read: (request) =>
    request.messages.flatMap(({ role, content }) =>
      (typeof content === 'string' ? [{ text: content }] : content).flatMap((block): Said[] => {
        if (block.type === 'tool_use') return [{ call: { name: block.name, args: block.input } }];
        if (block.type === 'tool_result') return [{ result: textOf(block.content) }];
        return role === 'user' ? [{ user: block.text }] : [];
      }),
    ),
  whole: ({ id, model, text, calls }) => ({
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(({ id, name, args }) => ({ type: 'tool_use', id: `toolu_${id}`, name, input: args })),
    ],
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    usage: { input_tokens: 100, output_tokens: 20 },
  }),
  events(reply) {
    const { content, stop_reason, usage, ...head } = messages.whole(reply);
    const blocks = content.flatMap((block, index) => {
      const deltas = block.input
        ? pieces(JSON.stringify(block.input)).map((piece) => ({
            type: 'input_json_delta',
            partial_json: piece,
          }))
        : pieces(block.text).map((text) => ({ type: 'text_delta', text }));
      const empty = block.input ? { input: {} } : { text: '' };
      return [
        { type: 'content_block_start', index, content_block: { ...block, ...empty } },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    });
    const message = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    return [
      { type: 'message_start', message },
      ...blocks,
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } },
      { type: 'message_stop' },
    ];
  },
};

export const DIALECTS: Record<string, Dialect> = {
  '/v1/responses': responses,
  '/v1/chat/completions': chat,
  '/v1/messages': messages,
};
