import type { JsonObject } from '../../base/json/value.js';

/** One JSON-RPC message. Its text is kept, so that what is passed on keeps the sender's spelling. */
export interface RpcMessage {
  value: JsonObject;
  /** On one line. */
  text: string;
  /** When it arrived, in milliseconds from the request. */
  ms?: number;
}
