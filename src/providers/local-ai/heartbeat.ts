import type { CallContext } from "../../provider.js";

const EVERY_MS = 1000;

/**
 * Runs `work`, and tells the caller each second what `describe` says. A timer does it, because waiting in a queue and
 * reading a long prompt give no events of their own, and a silent call would be timed out.
 */
export async function withHeartbeat<T>(
  context: CallContext,
  describe: () => string,
  work: () => Promise<T>,
): Promise<T> {
  let progress = 0;
  const report = (): void => {
    if (!context.signal.aborted) context.progress({ progress: progress++, message: describe() });
  };
  const timer = setInterval(report, EVERY_MS);
  try {
    report();
    return await work();
  } finally {
    clearInterval(timer);
  }
}
