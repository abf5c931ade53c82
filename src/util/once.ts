// Doing a thing only once: making a value, or showing a notice.
/** Puts off making a value until it is asked for, and then keeps it. */
export const once = <T>(make: () => T): (() => T) => {
  let value: T | undefined;
  return () => {
    value ??= make();
    return value;
  };
};

/** For notices that many tasks would each give. */
export function withoutRepeats(notify: (text: string) => void): (text: string) => void {
  const seen = new Set<string>();
  return (text) => {
    if (!seen.has(text)) notify(text);
    seen.add(text);
  };
}
