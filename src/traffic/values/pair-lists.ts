const NONE: readonly never[] = [];

/** Lists by key, to which an item can be added on trial. */
export class PairLists<T> {
  private readonly lists = new Map<string, T[]>();

  get size(): number {
    return this.lists.size;
  }

  get(key: string): readonly T[] {
    return this.lists.get(key) ?? NONE;
  }

  /** Returns the way to take it back. Later items must be taken back first. */
  add(key: string, item: T): () => void {
    const list = this.lists.get(key) ?? [];
    this.lists.set(key, list);
    list.push(item);
    return () => void list.pop();
  }
}
