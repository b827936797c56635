import { setImmediate } from "node:timers/promises";

const SLICE_MS = 20;

/** Await it between the steps of long synchronous work, so that other calls and Ctrl-C get a turn. It throws once aborted. */
export type Pace = () => Promise<void>;

export function pace(signal?: AbortSignal): Pace {
  let due = 0;
  return async () => {
    if (performance.now() >= due) {
      await setImmediate();
      due = performance.now() + SLICE_MS;
    }
    signal?.throwIfAborted();
  };
}
