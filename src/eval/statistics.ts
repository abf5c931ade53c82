// Trials of one task are not independent of each other, so the task is the unit of every interval and test here.

const Z_95 = 1.959963984540054;
/** Every whole number up to ten divides it, so rates from up to ten trials lie on it exactly. */
const LATTICE = 2520;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const mean = (values: number[]): number => sum(values) / (values.length || 1);

/** The chance that k of n trials, drawn without replacement, all come from a given `wanted` of them. */
function allFrom(wanted: number, n: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, wanted - drawn) / (n - drawn);
  return chance;
}

/** Unbiased estimates, for one task, that at least one of k trials is solved, and that all are. */
export const passAtK = (solved: number, n: number, k: number): number => 1 - allFrom(n - solved, n, k);
export const passAllK = allFrom;

/** Values between 0 and 1 vary no more than a coin with their mean, so for a mean of rates this errs on the wide side. */
export function wilson(rate: number, n: number): { low: number; high: number } {
  const spread = (Z_95 * Z_95) / n;
  const centre = (rate + spread / 2) / (1 + spread);
  const half = Math.sqrt(spread * rate * (1 - rate) + (spread * spread) / 4) / (1 + spread);
  return { low: Math.max(0, centre - half), high: Math.min(1, centre + half) };
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/** The two-sided chance of a total this far from zero, if each difference were as likely to have the other sign. */
export function signFlipP(differences: number[]): number {
  const largest = differences.reduce((max, difference) => Math.max(max, Math.abs(difference)), 0);
  if (largest === 0) return 1;
  const rounded = differences.map((difference) => Math.round((Math.abs(difference) / largest) * LATTICE));
  const unit = rounded.reduce(gcd);
  const weights = rounded.map((weight) => weight / unit);
  const above = sum(weights.filter((_, index) => (differences[index] as number) > 0));
  // The chance of each total of the positive ones, as far as the nearer tail goes.
  const chances = new Float64Array(Math.min(above, sum(weights) - above) + 1);
  chances[0] = 1;
  for (const weight of weights.filter(Boolean))
    for (let total = chances.length - 1; total >= 0; total--)
      chances[total] = ((chances[total] as number) + (total >= weight ? (chances[total - weight] as number) : 0)) / 2;
  return Math.min(1, 2 * chances.reduce((all, chance) => all + chance));
}
