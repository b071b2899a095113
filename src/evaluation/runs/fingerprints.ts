import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readBytes } from '../../base/files/text.js';
import { hashJson, sha256 } from '../../base/json/hash.js';
import { standingSchema } from '../../project/config/case.js';
import type { Case } from '../../project/config/cases.js';
import type { Project } from '../../project/config/project.js';
import type { Grading } from './run.js';

const NEVER_HASHED = new Set(['.git', 'node_modules', '__pycache__', '.DS_Store']);

/** The hash of a file or a folder. A checkout with other line endings has the same one. */
export function hashPath(path: string): string {
  if (!existsSync(path)) return 'absent';
  if (!statSync(path).isDirectory()) {
    const bytes = readBytes(path);
    return sha256(
      bytes.includes('\r\n') && isUtf8(bytes) ? bytes.toString().replaceAll('\r\n', '\n') : bytes,
    );
  }
  const entries = readdirSync(path, { withFileTypes: true }).filter(({ name }) => !NEVER_HASHED.has(name));
  // A link is not followed: it may lead in a circle.
  const hashes = entries.map((entry) => [
    entry.name,
    entry.isSymbolicLink() ? 'link' : hashPath(join(path, entry.name)),
  ]);
  return hashJson(Object.fromEntries(hashes));
}

export function hashPaths(root: string, paths: Iterable<string>): Record<string, string> {
  return Object.fromEntries([...new Set(paths)].map((path) => [path, hashPath(resolve(root, path))]));
}

/** By case: what the agent is given or meets. */
export function hashTasks(root: string, cases: readonly Case[]): Record<string, string> {
  const workspaces = hashPaths(
    root,
    cases.flatMap((one) => one.workspace ?? []),
  );
  return byCase(cases, ({ input, turns, overrides, approve, recordings, checks, workspace }) =>
    hashJson({
      input,
      turns,
      overrides,
      approve,
      recordings,
      checks,
      workspace: workspace && workspaces[workspace],
    }),
  );
}

function byCase(cases: readonly Case[], hash: (one: Case) => string): Record<string, string> {
  return Object.fromEntries(cases.map((one) => [one.id, hash(one)]));
}

function judgeFiles(judge: Grading['judge']): string[] {
  return [judge?.rubric, judge?.prompt].filter((path) => path !== undefined);
}

/** The scripts and rubrics that grading reads, from the project's folder. */
export function gradingFiles({ cases, judge }: Pick<Grading, 'cases' | 'judge'>): string[] {
  const own = cases.flatMap((one) => [...(one.script?.files ?? []), ...(one.rubric ? [one.rubric] : [])]);
  return [...new Set([...own, ...judgeFiles(judge)])];
}

export function pricesOf({ tools }: Project['config']): Grading['prices'] {
  const priced = Object.entries(tools).filter(([, tool]) => tool.price !== undefined);
  return Object.fromEntries(priced.map(([name, tool]) => [name, tool.price ?? 0]));
}

/** How the project would grade `cases` today. `all` is every case that it has. */
export function gradingOf({ root, config }: Project, all: readonly Case[], cases: Case[]): Grading {
  const { judge, redact } = config;
  const files = hashPaths(root, gradingFiles({ cases, judge }));
  const prices = pricesOf(config);
  const { policy, chargeFailedCalls, coverage, gate } = config;
  return {
    cases,
    policy,
    prices,
    chargeFailedCalls,
    judge,
    redact,
    suite: {
      cases: Object.fromEntries(all.map((one) => [one.id, standingSchema.parse(one)])),
      coverage,
      gate,
    },
    hashes: {
      policy: hashJson(policy),
      prices: hashJson({ prices, chargeFailedCalls }),
      keys: byCase(cases, ({ expect, allowNoCalls, script }) =>
        hashJson({
          ...expect,
          budget: undefined,
          allowNoCalls,
          files: script?.files.map((file) => files[file]),
        }),
      ),
      budgets: byCase(cases, ({ expect }) => hashJson(expect.budget)),
      rubrics: byCase(cases, ({ rubric, expected_output, context }) =>
        hashJson([
          rubric && files[rubric],
          judgeFiles(judge).map((file) => files[file]),
          expected_output,
          context,
        ]),
      ),
    },
  };
}
