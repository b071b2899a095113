import { canonicalJson } from '../../../base/json/canonical.js';
import type { Json } from '../../../base/json/value.js';
import { type AskedCall, argsOf, type ToolResult } from './api.js';

/** Where ids are optional, clients invent their own. So such a call is known by its name and args. */
export function unnumberedCall(tool: string | undefined, given: Json | undefined): AskedCall {
  const args = argsOf(given);
  return { key: canonicalJson([tool ?? '', args]), tool: tool ?? '', args };
}

/** A result in a request, with whatever tells which call it answers. */
export interface LooseResult extends Omit<ToolResult, 'key'> {
  id: string | undefined;
  tool: string | undefined;
}

/** The calls of a request's history that wait for a result, as it is read from the top. */
export class WaitingCalls {
  private calls: (AskedCall & { id: string | undefined })[] = [];

  add(call: AskedCall, id: string | undefined): void {
    this.calls.push({ ...call, id });
  }

  /** Pairs by id where both sides have one, and the rest by name and order. Results come in the order of their calls. */
  answer(results: LooseResult[]): ToolResult[] {
    if (results.length === 0) return [];
    const paired = new Map<AskedCall, LooseResult>();
    const isPaired = (result: LooseResult, needsId: boolean): boolean => {
      const call = this.calls.find(
        (one) =>
          !paired.has(one) &&
          (result.tool ?? one.tool) === one.tool &&
          (!needsId || (one.id !== undefined && one.id === result.id)),
      );
      if (call) paired.set(call, result);
      return call !== undefined;
    };
    for (const result of results.filter((one) => !isPaired(one, true))) isPaired(result, false);
    const answered = this.calls.flatMap((call) => {
      const result = paired.get(call);
      return result ? [{ key: call.key, value: result.value, isError: result.isError }] : [];
    });
    this.calls = this.calls.filter((call) => !paired.has(call));
    return answered;
  }
}
