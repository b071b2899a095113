import { stringify } from 'yaml';
import { stringifyJson } from '../../base/json/value.js';

/** YAML under a comment. Every value is quoted by the library, whatever a manifest or a model put in it. */
export function yamlText(comment: string[], value: unknown): string {
  const lines = comment.flatMap((line) => line.split(/[\r\n]+/)).map((line) => `# ${line}\n`);
  return lines.join('') + stringify(JSON.parse(stringifyJson(value)), { lineWidth: 100 });
}
