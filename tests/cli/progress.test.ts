import { afterEach, expect, it, vi } from "vitest";
import { withProgress } from "../../src/cli/progress.js";

afterEach(() => vi.useRealTimers());

it("says in a log that slow work goes on, and nothing of quick work or after the end", async () => {
  vi.useFakeTimers();
  const linesFor = async (seconds) => {
    const lines = [];
    const work = new Promise((done) => setTimeout(done, seconds * 1000));
    await Promise.all([
      withProgress({ write: (line) => lines.push(line) }, "Checking", work),
      vi.advanceTimersByTimeAsync(60_000),
    ]);
    return lines;
  };
  expect([await linesFor(3), await linesFor(25)]).toEqual([[], ["Checking: 10 s\n", "Checking: 20 s\n"]]);
});
