/** Older than any source, so that a build makes the file again, and late enough for a zip file. */
export const LONG_AGO = new Date('1981-01-01');

/** In milliseconds. A copy's time can differ from its source's by the rounding of the call that set it. */
export const isSameTime = (one: number, other: number): boolean => Math.abs(one - other) < 0.01;
