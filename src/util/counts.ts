// Lists taken as multisets.

export function countsOf<T>(items: T[]): Map<T, number> {
  const counts = new Map<T, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** What `from` has more of than `others`. */
export function lacking<T>(from: T[], others: T[], keyOf: (item: T) => string): T[] {
  const spare = countsOf(others.map((item) => keyOf(item)));
  return from.filter((item) => {
    const key = keyOf(item);
    const left = spare.get(key) ?? 0;
    spare.set(key, left - 1);
    return left <= 0;
  });
}

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}
