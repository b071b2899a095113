import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { projectPath } from '../../project/config/cases.js';

/**
 * The comment that gives an editor a file's JSON Schema. Only an install inside the project has a path that is the
 * same on every machine, so without one there is no comment.
 */
export function schemaLine(root: string, path: string, name: 'config' | 'case' | 'rubric'): string {
  const schema = resolve(root, `node_modules/toolreel/schemas/${name}.json`);
  if (!existsSync(schema)) return '';
  return `# yaml-language-server: $schema=${projectPath(dirname(resolve(root, path)), schema)}\n`;
}
