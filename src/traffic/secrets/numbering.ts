import { suppliedPlaceholder } from './placeholder.js';

/** Hands out placeholders. Each upstream counts its own; one that belongs to no upstream is unique among them all. */
export class Numbering {
  private readonly owned = new Set<string>();
  private readonly used = new Set<string>();
  private readonly counts = new Map<string, number>();

  /** No placeholder of `reserved` is handed out. */
  constructor(private readonly reserved?: Numbering) {}

  take(upstream: string, placeholder: string): void {
    this.owned.add(`${upstream} ${placeholder}`);
    this.used.add(placeholder);
  }

  private isTaken(upstream: string, placeholder: string): boolean {
    if (this.reserved?.isTaken(upstream, placeholder)) return true;
    if (upstream === '') return this.used.has(placeholder);
    return this.owned.has(`${upstream} ${placeholder}`) || this.owned.has(` ${placeholder}`);
  }

  next(upstream: string, name: string): string {
    let ordinal = (this.counts.get(`${upstream} ${name}`) ?? 0) + 1;
    while (this.isTaken(upstream, suppliedPlaceholder(name, ordinal))) ordinal++;
    this.counts.set(`${upstream} ${name}`, ordinal);
    const placeholder = suppliedPlaceholder(name, ordinal);
    this.take(upstream, placeholder);
    return placeholder;
  }
}
