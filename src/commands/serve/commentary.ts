import { preview } from '../../base/json/differences.js';
import { say } from '../../base/text/terminal.js';
import { describeMiss } from '../../project/trajectory/wording.js';
import type { GatewayOptions } from '../../proxy/gateway.js';
import { describeTake } from '../../proxy/session/wording.js';

const MAX_CALLS_SHOWN = 25;

/** Tells the terminal about each call that went wrong, as it happens, and about each take. */
export function commentary(): Pick<GatewayOptions, 'onCall' | 'onClosed'> {
  let shown = 0;
  return {
    onCall({ outcome, tool, args, request, miss, error, withheld }) {
      if (!(miss || error) || ++shown > MAX_CALLS_SHOWN + 1) return;
      const line = `${request.method} ${request.target.slice(0, 300)}`;
      const what = tool.includes(' /') ? line : `${tool} (${line})`;
      const head = withheld ? `blocked: the reply to ${line}` : `${outcome}: ${what} ${preview(args, 160)}`;
      if (shown > MAX_CALLS_SHOWN) say('more calls went wrong; "toolreel trajectory" lists them all');
      else say([head, ...(miss ? describeMiss(miss) : [error])].join('\n'));
    },
    onClosed({ saved }) {
      if (saved) say(describeTake(saved));
    },
  };
}
