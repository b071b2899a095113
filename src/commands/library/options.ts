import * as z from 'zod';
import { ToolreelError } from '../../base/errors.js';
import { listOf, section } from '../../project/config/fields.js';
import { sessionRulesShape } from '../../project/config/rules.js';
import type { SessionOptions } from './types.js';

const path = z.string().optional();
const onOrOff = z.boolean().optional();

const shape = {
  mode: z.enum(['record', 'replay']).default('replay'),
  recording: listOf(z.string())
    .refine((names) => names.length > 0, 'name at least one')
    .default(['default']),
  upstream: listOf(z.string()).optional(),
  manifest: path,
  ca: path,
  cwd: z.string().default('.'),
  config: path,
  dataDir: path,
  fresh: onOrOff,
  reuse: onOrOff,
  timing: z.enum(['instant', 'recorded']).optional(),
  intercept: onOrOff,
  allowLoopback: onOrOff,
  allowNoCalls: onOrOff,
  ...sessionRulesShape,
} satisfies Record<keyof SessionOptions, z.ZodType>;

const optionsSchema = section(shape)
  .refine(({ fresh, reuse }) => !(fresh && reuse), 'give fresh or reuse, not both')
  // So that a test can change its mode and nothing else.
  .overwrite((options) => (options.mode === 'record' ? options : { ...options, fresh: false, reuse: false }));
export type CheckedOptions = z.infer<typeof optionsSchema>;

/** JavaScript callers have no compiler, and a misspelt `never` would forbid nothing. */
export function checkSessionOptions(options: SessionOptions): CheckedOptions {
  const checked = optionsSchema.safeParse(options);
  if (checked.success) return checked.data;
  throw new ToolreelError('usage', `startSession has a wrong option:\n${z.prettifyError(checked.error)}`);
}
