import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Asks at a terminal. With none, as in CI, the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: `${question} [y/N] `,
  });
  terminal.prompt();
  const [answer = ''] = await Promise.race([once(terminal, 'line'), once(terminal, 'close')]);
  terminal.close();
  return /^\s*y(es)?\s*$/i.test(answer);
}
