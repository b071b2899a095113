import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type * as z from 'zod';
import { displayPath } from '../../base/files/display-path.js';
import { shellWords } from '../../base/text/shell.js';
import { section } from './fields.js';
import { proxyShape } from './proxy.js';
import { suiteShape } from './suite.js';

export const configSchema = section({ ...proxyShape, ...suiteShape });
export type Config = z.infer<typeof configSchema>;

export interface Project {
  /** The config's folder, or the working folder. Paths in the config start here. */
  root: string;
  configFile: string | undefined;
  dataDir: string;
  config: Config;
}

export interface ProjectOptions {
  config?: string;
  dataDir?: string;
  /** Where to look for the config; the working folder by default. */
  cwd?: string;
}

/** The options that another command, started in this folder, needs to find the same project. */
export function optionsFinding({ root, configFile, dataDir }: Project): ProjectOptions {
  const isFound = configFile === undefined || configFile === defaultConfigIn(process.cwd());
  return {
    config: isFound ? undefined : displayPath(configFile),
    dataDir: dataDir === resolve(root, '.toolreel') ? undefined : displayPath(dataDir),
  };
}

export function projectFlags({ config, dataDir }: ProjectOptions): string[] {
  return [...(config ? ['--config', config] : []), ...(dataDir ? ['--data-dir', dataDir] : [])];
}

/** The command that adds the settings which cure the misses of a run folder or a session; by default, the latest. */
export function tuneCommandLine(options: ProjectOptions, replayed?: string): string {
  return shellWords([
    'toolreel',
    'tune',
    ...(replayed ? [replayed] : []),
    '--apply',
    ...projectFlags(options),
  ]);
}

function defaultConfigIn(folder: string): string | undefined {
  return ['toolreel.yaml', 'toolreel.yml'].map((name) => resolve(folder, name)).find(existsSync);
}

export async function loadProject({
  config,
  dataDir,
  cwd = process.cwd(),
}: ProjectOptions = {}): Promise<Project> {
  const configFile = config ? resolve(cwd, config) : defaultConfigIn(cwd);
  const root = configFile ? dirname(configFile) : resolve(cwd);
  return {
    root,
    configFile,
    dataDir: dataDir ? resolve(cwd, dataDir) : resolve(root, '.toolreel'),
    config: configFile
      ? (await import('../../base/files/yaml.js')).readYamlFile(configFile, configSchema)
      : configSchema.parse({}),
  };
}
