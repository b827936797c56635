import pLimit from "p-limit";

export type Limit = <T>(work: () => Promise<T>, signal?: AbortSignal) => Promise<T>;

/**
 * Runs at most `slots` jobs at once, in order of arrival. A job that is cancelled while it waits is rejected at once.
 * One that has started keeps its slot until it ends, since it may still be using a model.
 */
export function createLimit(slots: number): Limit {
  const limit = pLimit(slots);
  return (work, signal) =>
    new Promise((resolve, reject) => {
      const leave = (): void => reject(signal?.reason);
      signal?.throwIfAborted();
      signal?.addEventListener("abort", leave, { once: true });
      limit(() => {
        signal?.removeEventListener("abort", leave);
        signal?.throwIfAborted();
        return work();
      }).then(resolve, reject);
    });
}
