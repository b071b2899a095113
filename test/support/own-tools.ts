import { mkdirSync, symlinkSync } from 'node:fs';
import { makeProject, ROOT } from './project.js';

/** Makes `toolreel` and `toolreel/tools` importable in a project, as an install would. */
export function withPackage(project) {
  mkdirSync(project.path('node_modules'), { recursive: true });
  symlinkSync(ROOT, project.path('node_modules/toolreel'));
  return project;
}

/** A project whose agent uses its own tools. `session` runs a command in a mode, and adds its trajectory as `calls`. */
export function ownToolsProject(files, env = {}) {
  const project = withPackage(makeProject(files));
  async function session(mode, command, flags = []) {
    const ended = await project.run([mode, ...flags, '--trajectory', 'calls.jsonl', '--', ...command], {
      env,
    });
    return { ...ended, calls: project.read('calls.jsonl').split('\n').filter(Boolean).map(JSON.parse) };
  }
  const takes = () => project.files('recordings').map(project.read).join('\n');
  return { ...project, session, takes };
}
