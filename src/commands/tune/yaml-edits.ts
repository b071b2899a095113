import type { Document, Node, YAMLMap, YAMLSeq } from 'yaml';
import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import type { Json, JsonObject } from '../../base/json/value.js';
import { isObject, valueAt } from '../../base/json/value.js';
import { flowYaml, yamlName } from '../../traffic/advice/settings.js';

/* The library finds the place, and only that place is written: printing the whole document would respace every line. */

const splice = (text: string, start: number, end: number, inserted: string): string =>
  text.slice(0, start) + inserted + text.slice(end);

const rangeOf = (node: unknown): [number, number, number] => (node as Node).range ?? [0, 0, 0];

export const parseConfigText = (text: string): Document => parseDocument(text, { merge: true });

/** Sections and their entries stand on lines of their own. What is below them is short enough for one. */
function blockLines(key: string, value: Json, depth: number): string[] {
  if (!isObject(value) || depth > 1) return [`${yamlName(key)}: ${flowYaml(value)}`];
  const below = Object.entries(value).flatMap(([name, inner]) => blockLines(name, inner, depth + 1));
  return [`${yamlName(key)}:`, ...below.map((line) => `  ${line}`)];
}

/** Where the last value in a node ends, short of any comment. */
function contentEnd(node: unknown): number {
  const last = isMap(node) || isSeq(node) ? node.items.at(-1) : undefined;
  if (!last || (node as YAMLMap).flow) return rangeOf(node)[1];
  const { key, value } = isSeq(node) ? { key: last, value: last } : (last as YAMLMap['items'][number]);
  const isEmpty = !isNode(value) || rangeOf(value)[0] === rangeOf(value)[1];
  return contentEnd(isEmpty ? key : value);
}

function withLinesAfter(text: string, end: number, indent: number, lines: readonly string[]): string {
  const lineEnd = `${text}\n`.indexOf('\n', end - 1);
  return splice(text, lineEnd, lineEnd, lines.map((line) => `\n${' '.repeat(indent)}${line}`).join(''));
}

const columnAt = (text: string, at: number): number => at - text.lastIndexOf('\n', at - 1) - 1;

function appended(text: string, node: YAMLMap | YAMLSeq, inFlow: string, inBlock: readonly string[]): string {
  const [start] = rangeOf(node);
  if (!node.flow) return withLinesAfter(text, contentEnd(node), start && columnAt(text, start), inBlock);
  const last = isMap(node) ? node.items.at(-1)?.value : node.items.at(-1);
  if (!last) return splice(text, start + 1, start + 1, isMap(node) ? ` ${inFlow} ` : inFlow);
  return splice(text, rangeOf(last)[1], rangeOf(last)[1], `, ${inFlow}`);
}

/** Writes out the last alias of a node, so that a change to the node stays its own. */
function withAliasWrittenOut(text: string, document: Document, node: Node): string | undefined {
  let changed: string | undefined;
  visit(document, {
    Alias(_key, alias) {
      if (alias.resolve(document) === node)
        changed = splice(text, rangeOf(alias)[0], rangeOf(alias)[1], flowYaml(node.toJS(document)));
    },
  });
  return changed;
}

/** The text with what `wanted` has at this path. Lists only grow. */
export function withYamlValue(text: string, path: readonly string[], wanted: JsonObject): string {
  const document = parseConfigText(text);
  const wantedAt = (depth: number): Json => valueAt(wanted, ...path.slice(0, depth + 1)) as Json;
  let node: unknown = document.contents;
  if (!isMap(node)) {
    const lines = blockLines(path[0] as string, wantedAt(0), 0);
    return `${text.replace(/(?<=.)$/, '\n')}${lines.join('\n')}\n`;
  }
  for (const [depth, key] of path.entries()) {
    const map = node as YAMLMap;
    const value = wantedAt(depth);
    const pair = map.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
    if (!pair)
      return appended(text, map, `${yamlName(key)}: ${flowYaml(value)}`, blockLines(key, value, depth));
    node = pair.value;
    const unshared =
      isNode(node) && !isAlias(node) && node.anchor && withAliasWrittenOut(text, document, node);
    if (unshared) return withYamlValue(unshared, path, wanted);
    if (isMap(node) && isObject(value)) continue;
    if (isSeq(node) && Array.isArray(value)) {
      const added = value.slice(node.items.length).map(flowYaml);
      return added.length === 0
        ? text
        : appended(
            text,
            node,
            added.join(', '),
            added.map((item) => `- ${item}`),
          );
    }
    const [start, end] = rangeOf(node);
    if (start < end) return splice(text, start, end, flowYaml(value));
    const keyEnd = rangeOf(pair.key)[1];
    if (map.flow || !isObject(value))
      return text.slice(0, keyEnd) + text.slice(keyEnd).replace(/^(\s*:)?/, () => `: ${flowYaml(value)}`);
    return withLinesAfter(
      text,
      keyEnd,
      columnAt(text, rangeOf(pair.key)[0]),
      blockLines(key, value, depth).slice(1),
    );
  }
  return text;
}
