import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';

// An agent does its task a little differently each time. Here the variant's number stands in for a model's whims.

const { env } = process;
const variant = Number(env.FIRST_VARIANT) + Number(env.TOOLREEL_TRIAL ?? 0);
const digest = createHash('sha256').update(`variant ${variant}`).digest('hex');

export const url = env.TOOLREEL_URL ?? env.SERVICE_URL;
export const freshName = (prefix) => `${prefix}-${digest.slice(0, 8)}`;
export const freshUuid = () => digest.slice(0, 32).replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-a$4-');
/** The first variant is replayed with no config, so it sends the time that the task gives it. */
export const now = () => (variant === 0 ? env.TASK_TIME : new Date().toISOString());
export const worded = (...wordings) => wordings[variant % wordings.length];

/** Makes these reads in the variant's own order, and gives the answers by name. */
export async function inAnyOrder(reads) {
  const names = variant % 2 ? Object.keys(reads).reverse() : Object.keys(reads);
  const answers = {};
  for (const name of [...names.slice(variant), ...names.slice(0, variant)])
    answers[name] = await reads[name]();
  return answers;
}

/** Runs a command-line client, and gives what it printed. */
export function runClient(program, args, options = {}) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8', ...options });
  if (status !== 0) throw new Error(`${args.join(' ')}: ${stderr}`);
  return /^[{[]/.test(stdout) ? JSON.parse(stdout) : stdout;
}

/** Does the errand that the test asks for, and prints all that it was told. */
export async function perform(errands) {
  const answer = await errands[env.ERRAND]();
  console.log(JSON.stringify(answer ?? null));
}
