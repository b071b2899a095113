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

  /** A list that is kept in an `order` cannot have items taken back. */
  add(key: string, item: T, order?: (a: T, b: T) => number): void {
    const list = this.lists.get(key);
    if (!list) this.lists.set(key, [item]);
    else if (list.push(item) && order) list.sort(order);
  }

  /** Takes back the item that was last added under this key. */
  takeBack(key: string): void {
    this.lists.get(key)?.pop();
  }
}
