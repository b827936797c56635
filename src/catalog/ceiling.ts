/** Node's timers fire at once when given more than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Ceiling {
  readonly signal: AbortSignal;
  renew(): void;
}

/**
 * Runs `work` until it ends, the caller aborts, or `limitMs` passes without a renewal.
 * The promise settles on time even if `work` ignores its signal.
 */
export function underCeiling<T>(
  limitMs: number | undefined,
  callerSignal: AbortSignal | undefined,
  work: (ceiling: Ceiling) => Promise<T>,
): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const controller = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const finish = (): void => {
      clearTimeout(timer);
      timer = undefined;
      callerSignal?.removeEventListener("abort", onCancel);
    };
    const stop = (reason: unknown): void => {
      finish();
      reject(reason);
      controller.abort(reason);
    };
    const onCancel = (): void => stop(callerSignal?.reason);

    callerSignal?.throwIfAborted();
    callerSignal?.addEventListener("abort", onCancel);
    if (limitMs !== undefined) {
      const timeOut = (): void => stop(new Error(`The call timed out after ${limitMs / 1000} s without progress.`));
      timer = setTimeout(timeOut, Math.min(limitMs, LONGEST_TIMER_MS));
    }
    const ceiling: Ceiling = {
      // Node builds a controller's signal on first use, and most calls never look at it.
      get signal() {
        return controller.signal;
      },
      renew: () => void timer?.refresh(),
    };
    work(ceiling).then(resolve, reject).finally(finish);
  });
}
