import { hash } from 'node:crypto';
import { canonicalJson } from './value.js';

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

/** A hash that key order and formatting do not change. */
export function hashJson(value: unknown): string {
  return sha256(canonicalJson(value));
}
