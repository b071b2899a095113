import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type * as z from 'zod';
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

export async function loadProject({
  config,
  dataDir,
  cwd = process.cwd(),
}: ProjectOptions = {}): Promise<Project> {
  const configFile = config
    ? resolve(cwd, config)
    : ['toolreel.yaml', 'toolreel.yml'].map((name) => resolve(cwd, name)).find(existsSync);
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
