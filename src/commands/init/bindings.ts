import { objectAt } from '../../base/json/paths.js';
import { wordsOf } from '../../base/text/words.js';
import type { ToolDefinition } from '../../project/manifest/manifest.js';
import { saysRead } from '../../traffic/calls/effect.js';

const METHODS: Record<string, string> = {
  create: 'POST',
  add: 'POST',
  update: 'PATCH',
  delete: 'DELETE',
  remove: 'DELETE',
};

const pluralOf = (noun: string): string =>
  noun.endsWith('s') ? noun : `${noun.replace(/(?<![aeiou])y$/, 'ie')}s`;

/** The route that a REST API would likely give a tool: `GET /orders/{order_id}` for `get_order`. It is a guess. */
function likelyRoute({ name, inputSchema }: ToolDefinition): string {
  const [verb = 'call', ...object] = wordsOf(name);
  const id = Object.keys(objectAt(inputSchema, 'properties')).find((arg) => /^\w+(_id|Id)$|^id$/.test(arg));
  const owner = id ? (wordsOf(id).at(-2) ?? object.at(-1)) : undefined;
  const method = saysRead(name) ? 'GET' : Object.hasOwn(METHODS, verb) ? METHODS[verb] : undefined;
  const part = object.filter((word) => word !== owner).join('-');
  const last = method ? part && pluralOf(part) : [verb, part].filter(Boolean).join('-');
  const segments = [...(owner ? [pluralOf(owner), `{${id}}`] : []), last].filter(Boolean);
  return `${method ?? 'POST'} /${segments.join('/') || verb}`;
}

/** An entry under `tools:` for each tool whose manifest gives it no route. */
export function likelyBindings(tools: readonly ToolDefinition[]): Record<string, { http: string }> {
  const unbound = tools.filter(({ http }) => http === undefined);
  return Object.fromEntries(unbound.map((tool) => [tool.name, { http: likelyRoute(tool) }]));
}
