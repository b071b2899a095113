// Runs inside the agent's process, or a command's stand-in.
import { postOnce } from './kept-connections.js';

const SANDBOX_ADVICE =
  '\nA sandbox must let it use the network. In Codex, set sandbox_workspace_write.network_access = true.';

/** Toolreel gave no answer that stands for the tool's: the call is unrecorded or blocked, or Toolreel is out of reach. */
export class ToolreelCallError extends Error {
  override readonly name = 'ToolreelCallError';

  constructor(
    message: string,
    readonly outcome: 'unrecorded' | 'blocked' | 'failed',
  ) {
    super(message);
  }
}

export interface ToolOutcome {
  result?: unknown;
  error?: Record<string, unknown>;
  types?: unknown;
}

/** Either how the call ended, or the id under which the caller is to run the tool. */
export interface ToolreelReply extends ToolOutcome {
  run?: string;
}

/** Throws ToolreelCallError for anything but an outcome or a run, so that no fault can let a tool run. */
export async function askToolreel(
  url: string,
  message: object,
  headers: Record<string, string> = {},
): Promise<ToolreelReply> {
  let reply: ToolreelReply;
  let status: number;
  try {
    const [given, text] = await postOnce(new URL(url), JSON.stringify(message), headers);
    [status, reply] = [given, JSON.parse(text)];
  } catch (error) {
    const { code, message: cause } = error as NodeJS.ErrnoException;
    const advice = code === 'EPERM' ? SANDBOX_ADVICE : '';
    throw new ToolreelCallError(`Toolreel gave no answer at ${url}: ${cause}${advice}`, 'failed');
  }
  if (status === 202 && typeof reply?.run === 'string') return { run: reply.run };
  if (status === 200 && (reply?.error || reply?.result !== undefined)) return { ...reply, run: undefined };
  const { type, message: cause = `Toolreel answered ${status} at ${url}` } = reply?.error ?? {};
  throw new ToolreelCallError(String(cause), type === 'unrecorded' || type === 'blocked' ? type : 'failed');
}
