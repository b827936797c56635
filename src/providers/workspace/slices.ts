import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 10;

/**
 * Does synchronous work on each item, pausing often enough that the server still answers pings and other calls.
 * For many small files, synchronous reads are several times as fast as a promise for each.
 */
export async function inSlices<Item>(
  items: readonly Item[],
  signal: AbortSignal,
  work: (item: Item, at: number) => void,
): Promise<void> {
  let deadline = performance.now() + SLICE_MS;
  for (const [at, item] of items.entries()) {
    work(item, at);
    if (performance.now() < deadline) continue;
    await nextTurn();
    signal.throwIfAborted();
    deadline = performance.now() + SLICE_MS;
  }
}
