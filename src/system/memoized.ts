/** Works out each result once. An object's result goes when the object does, so a long-lived process stays small. */
export function memoized<Result, Key = void>(compute: (key: Key) => Result): (key: Key) => Result {
  const byObject = new WeakMap<object, Result>();
  const byValue = new Map<unknown, Result>();
  return (key) => {
    const results = (Object(key) === key ? byObject : byValue) as Map<unknown, Result>;
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}
