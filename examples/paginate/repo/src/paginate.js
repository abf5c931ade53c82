/** Splits rows into pages of `size` rows each. */
export function paginate(rows, size) {
  const count = Math.floor(rows.length / size) + 1;
  return Array.from({ length: count }, (_, page) => rows.slice(page * size, (page + 1) * size));
}
