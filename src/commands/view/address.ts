/** The address of a run's, a recording's or a session's page. Sessions may share an id, so theirs can have a `key`. */
export function pageAddress(section: 'runs' | 'recordings' | 'sessions', name: string, key?: number): string {
  return `/${section}?${new URLSearchParams({ name, ...(key !== undefined && { key: String(key) }) })}`;
}
