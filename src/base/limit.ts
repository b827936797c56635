export type Limit = <T>(work: () => Promise<T>, signal?: AbortSignal) => Promise<T>;

/** Runs at most `slots` jobs at once, in order of arrival. A job that is cancelled while it waits leaves at once. */
export function createLimit(slots: number): Limit {
  const waiting = new Set<() => void>();
  let free = slots;

  function turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = (): void => {
        waiting.delete(start);
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        waiting.delete(start);
        reject(signal?.reason);
      };
      waiting.add(start);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }

  return async (work, signal) => {
    signal?.throwIfAborted();
    if (free > 0) free--;
    else await turn(signal);
    try {
      return await work();
    } finally {
      const [next] = waiting;
      if (next) next();
      else free++;
    }
  };
}
