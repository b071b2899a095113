import type { Command } from 'commander';

/** Every command, in the order that help lists them. Each loads its work only when it runs. */
export function commands(): Command[] {
  return [];
}
