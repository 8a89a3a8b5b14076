/** Remembers a function's results by its arguments, which are all text. */
export function memoized<Keys extends string[], Result>(compute: (...keys: Keys) => Result): (...keys: Keys) => Result {
  const results = new Map<string, Result>();
  return (...keys) => {
    const key = keys.join("\0");
    if (!results.has(key)) results.set(key, compute(...keys));
    return results.get(key) as Result;
  };
}

/** Remembers only the latest result, for arguments that are large. */
export function rememberingLast<Keys extends string[], Result>(
  compute: (...keys: Keys) => Result,
): (...keys: Keys) => Result {
  let last: { keys: Keys; result: Result } | undefined;
  return (...keys) => {
    if (!last?.keys.every((key, index) => key === keys[index])) last = { keys, result: compute(...keys) };
    return last.result;
  };
}

/** Computes a value once for each object, and keeps it as long as the object lives. */
export function perObject<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => values.get(key) ?? (values.set(key, compute(key)).get(key) as Value);
}
