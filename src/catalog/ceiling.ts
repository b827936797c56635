/** Node's timers fire at once when given more than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Ceiling {
  readonly signal: AbortSignal;
  renew(): void;
  /** Stops the clock until `wait` settles. */
  pauseFor<T>(wait: Promise<T>): Promise<T>;
}

/** Why a call's signal was aborted, when its ceiling did it. */
export class CallTimeout extends Error {
  override name = "CallTimeout";
}

/** Why a caller's signal was aborted, when its connection ended. Unlike a cancelled call, such a call is recorded. */
export class CallCutOff extends Error {
  override name = "CallCutOff";
}

/** Whether `work` settled, either way, within `ms`. It goes on if it did not. */
export function settlesWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS), false);
    const done = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(done, done);
  });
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
    let paused = false;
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
      const timeOut = (): void => {
        if (!paused) stop(new CallTimeout(`The call timed out after ${limitMs / 1000} s without progress.`));
      };
      timer = setTimeout(timeOut, Math.min(limitMs, LONGEST_TIMER_MS));
    }
    const ceiling: Ceiling = {
      // With no limit, only the caller can end the work.
      signal: (limitMs === undefined && callerSignal) || controller.signal,
      renew: () => void timer?.refresh(),
      pauseFor(wait) {
        paused = true;
        return wait.finally(() => {
          paused = false;
          timer?.refresh();
        });
      },
    };
    work(ceiling).then(resolve, reject).finally(finish);
  });
}
