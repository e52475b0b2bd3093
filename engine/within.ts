/** Stops waiting after `ms`, and gives what `late` does. p-timeout captures a stack at every call, which the step path cannot afford. */
export function within<Value>(ms: number, work: Promise<Value>, late: () => Value): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(Promise.resolve().then(late)), ms);
    const ending =
      <Given>(settle: (given: Given) => void) =>
      (given: Given): void => {
        clearTimeout(timer);
        settle(given);
      };
    work.then(ending(resolve), ending(reject));
  });
}
