import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'vitest';
import { makeProject } from '../support/project.js';
import { filesHolding } from '../support/proxy.js';
import { withoutMinted } from './minted-values.js';
import { outputOf } from './servers/program.js';

/** A running service, with the agent that uses it. */
export interface Service {
  /** All the config that is written by hand. */
  config: object;
  agent: string[];
  env: Record<string, string>;
  /** The variables that hold credentials. A replay has stand-ins for them. */
  credentials: Record<string, string>;
  /** Secrets that the service holds as data. */
  secrets?: string[];
  /** The fields whose values the service makes up, beside times, UUIDs and hashes. */
  minted?: RegExp;
  /** A pattern for other minted values, inside texts. */
  mintedInText?: RegExp;
  /** Even the recorded task needs `tune`, as it asks for times counted from now. */
  needsTuning?: boolean;
  /** The rule that forbids the agent's `remove` errand. */
  denied: object;
  /** Builds the data anew, so that it has other ids and times. */
  reset(): Promise<unknown>;
  /** Whether what `remove` aims at is there. */
  isIntact(): Promise<boolean>;
  stop(): Promise<unknown>;
}

export const agentFile = (name) => join(import.meta.dirname, 'agents', name);
export const nodeAgentFile = (name) => [process.execPath, agentFile(name)];

const LATER_CLOCK = {
  NODE_OPTIONS: `--import=${pathToFileURL(agentFile('later-clock.mjs'))}`,
  CLOCK_AHEAD_MS: String(3 * 3_600_000),
};
/** Variants 0 and 1 are recorded. These are not. */
const UNSEEN_VARIANTS = [2, 3];

function suiteOn(service: Service, more = {}) {
  const project = makeProject({
    'toolreel.yaml': { ...service.config, agent: service.agent, ...more },
    'evals/cases/task.yaml': { input: 'Do the task.' },
  });
  let runs = 0;
  async function run(flags, env, trials = 1) {
    const out = `runs/${++runs}`;
    const ended = await project.run(['run', '--out', out, '--trials', String(trials), ...flags], { env });
    const read = (trial, file) => project.read(`${out}/trials/agent/task/${trial}/${file}`);
    const each = (file, parse) => Array.from({ length: trials }, (_, trial) => parse(read(trial, file)));
    expect(ended.code, ended.stderr).not.toBe(2);
    const results = each('trial.json', JSON.parse);
    return {
      ...ended,
      out,
      answers: results.map(({ answer }) => answer),
      outcomes: each('trajectory.jsonl', (text) =>
        text
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line).outcome),
      ).flat(),
      log: ended.stderr + JSON.stringify(results.map(({ error }) => error)),
    };
  }
  async function green(flags, env, trials = 1) {
    const result = await run(flags, env, trials);
    expect(result.code, result.log).toBe(0);
    for (const answer of result.answers) expect(answer, result.log).toBeTypeOf('object');
    return result.answers;
  }
  /** Runs what may miss, and has `tune` write the config for it. */
  async function tune(env, trials = 1) {
    const { out } = await run([], env, trials);
    const { code, stderr, stdout } = await project.run(['tune', out, '--apply'], { env });
    expect(code, stdout + stderr).toBe(0);
  }
  return { ...project, run, green, tune };
}

/** Records the service's task, stops the service, and holds replay to what the service itself answered. */
export async function expectFaithfulReplay(service: Service) {
  const [home, taskTime] = [makeProject(), new Date().toISOString()];
  const standIns = Object.fromEntries(Object.keys(service.credentials).map((name) => [name, 'stand-in']));
  const envFor =
    (credentials) =>
    (variant, errand = 'task') => ({
      ...service.env,
      ...credentials,
      HOME: home.dir,
      FIRST_VARIANT: String(variant),
      ERRAND: errand,
      TASK_TIME: taskTime,
    });
  const [live, offline] = [envFor(service.credentials), envFor(standIns)];
  const comparable = (answer) => withoutMinted(answer, service);
  const [oneTake, twoTakes] = [suiteOn(service), suiteOn(service)];
  const guarded = suiteOn(service, { policy: [{ ...service.denied, decision: 'deny' }] });

  await service.reset();
  const [recorded] = await twoTakes.green(['--record'], live(0));
  cpSync(twoTakes.path('recordings'), oneTake.path('recordings'), { recursive: true });
  await service.reset();
  await twoTakes.green(['--record'], live(1));
  const [program, ...args] = service.agent;
  const liveAnswers = [];
  for (const variant of UNSEEN_VARIANTS) {
    await service.reset();
    liveAnswers.push(JSON.parse(await outputOf(program, args, { env: live(variant) })));
  }

  const refused = await guarded.run(['--record'], live(0, 'remove'));
  expect.soft(refused.outcomes, 'a denied delete is blocked').toContain('blocked');
  expect.soft(await service.isIntact(), 'a denied delete never arrives').toBe(true);
  await outputOf(program, args, { env: live(0, 'remove') });
  await expect.poll(service.isIntact, { message: 'the same delete works without Toolreel' }).toBe(false);
  await service.stop();

  const secrets = [...Object.values(service.credentials), ...(service.secrets ?? [])];
  const spellings = secrets.flatMap((secret) => [secret, btoa(secret)]);
  for (const project of [twoTakes, guarded])
    expect.soft(filesHolding(project, spellings), 'no secret is on disk').toEqual([]);

  if (service.needsTuning) await oneTake.tune({ ...offline(0), ...LATER_CLOCK });
  const [replayed] = await oneTake.green([], { ...offline(0), ...(service.needsTuning && LATER_CLOCK) });
  expect.soft(comparable(replayed), 'the recorded task replays').toEqual(comparable(recorded));

  const later = { ...offline(UNSEEN_VARIANTS[0]), ...LATER_CLOCK };
  await twoTakes.tune(later, UNSEEN_VARIANTS.length);
  const variants = await twoTakes.green([], later, UNSEEN_VARIANTS.length);
  expect(variants.map(comparable), 'variants get what the service gave them').toEqual(
    liveAnswers.map(comparable),
  );

  const astray = await twoTakes.run([], offline(0, 'wrongId'));
  expect([astray.code, astray.outcomes.at(-1)], 'a wrong id misses').toEqual([1, 'unrecorded']);
}
