import { objectAt, objectsAt, textAt } from '../../../base/json/paths.js';
import { isObject, type Json, type JsonObject, valueAt } from '../../../base/json/value.js';
import {
  type AskedCall,
  argsOf,
  blockMessageReader,
  joinedAt,
  lastAt,
  modelApi,
  modelMessage,
  resultValue,
  type ToolResult,
  textInBlocks,
} from './api.js';

const EVENTS = ['messageStart', 'contentBlockStart', 'contentBlockDelta', 'messageStop'];

const blocksOf = (reply: JsonObject): JsonObject[] => objectsAt(reply, 'output', 'message', 'content');

function joinedBlock(pieces: JsonObject[]): JsonObject {
  const { toolUse, toolResult } = objectAt(pieces[0], 'start');
  if (isObject(toolUse))
    return { toolUse: { ...toolUse, input: joinedAt(pieces, 'delta', 'toolUse', 'input') } };
  const content = pieces.flatMap((piece) => objectsAt(piece, 'delta', 'toolResult'));
  if (isObject(toolResult)) return { toolResult: { ...toolResult, content } };
  const reasoningText = { text: joinedAt(pieces, 'delta', 'reasoningContent', 'text') };
  return { text: joinedAt(pieces, 'delta', 'text'), reasoningContent: { reasoningText } };
}

function replyOf(events: JsonObject[]): JsonObject {
  const blocks: JsonObject[][] = [];
  const open = new Map<Json | undefined, JsonObject[]>();
  for (const piece of events
    .map((event) => event.contentBlockStart ?? event.contentBlockDelta)
    .filter(isObject)) {
    const pieces = (piece.start ? undefined : open.get(piece.contentBlockIndex)) ?? [];
    if (pieces.push(piece) === 1) blocks.push(pieces);
    open.set(piece.contentBlockIndex, pieces);
  }
  return {
    output: { message: { content: blocks.map(joinedBlock) } },
    usage: lastAt(events, 'metadata', 'usage'),
    serviceTier: lastAt(events, 'metadata', 'serviceTier'),
  };
}

function resultsAmong(blocks: JsonObject[]): ToolResult[] {
  const results = blocks.map(({ toolResult }) => toolResult).filter(isObject);
  return results.map((result) => {
    const values = objectsAt(result, 'content').map(
      (block) => block.json ?? resultValue(block.text ?? block),
    );
    return {
      key: textAt(result, 'toolUseId') ?? '',
      value: values.length === 1 ? (values[0] ?? null) : values,
      isError: result.status === 'error',
    };
  });
}

const messageOf = blockMessageReader(resultsAmong);

function callsIn(reply: JsonObject): AskedCall[] {
  const blocks = blocksOf(reply);
  const ranByProvider = new Map(resultsAmong(blocks).map((result) => [result.key, result]));
  const uses = blocks.map(({ toolUse }) => toolUse).filter(isObject);
  return uses.map((use) => {
    const key = textAt(use, 'toolUseId') ?? '';
    return { key, tool: textAt(use, 'name') ?? '', args: argsOf(use.input), result: ranByProvider.get(key) };
  });
}

export const bedrockConverse = modelApi({
  path: /\/converse(-stream)?$/,
  usage: { providerId: 'aws', flavor: 'default' },
  knows: (piece) => isObject(valueAt(piece, 'output', 'message')) || EVENTS.some((name) => name in piece),
  replyOf,
  callsIn,
  wordsIn: (reply) => ({
    text: textInBlocks(blocksOf(reply)),
    reasoning: textInBlocks(
      blocksOf(reply).map((block) => objectAt(block, 'reasoningContent', 'reasoningText')),
    ),
  }),
  messagesIn: (request) => [
    ...modelMessage('system', request.system),
    ...objectsAt(request, 'messages').flatMap(messageOf),
  ],
});
