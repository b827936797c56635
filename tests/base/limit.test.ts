import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { createLimit } from "../../src/base/limit.js";

it("drops a cancelled job that waits, and lets one that runs keep its slot", async () => {
  const [limit, cancel, started] = [createLimit(1), new AbortController(), []];
  let finish: (value: string) => void;
  const running = limit(() => new Promise((resolve) => (finish = resolve)), cancel.signal);
  const dropped = limit(async () => started.push("dropped"), cancel.signal);
  const next = limit(async () => started.push("next"));
  await setImmediate();

  cancel.abort(new Error("cancelled"));
  await expect(dropped).rejects.toThrow("cancelled");
  await setImmediate();
  expect(started).toEqual([]);

  finish("done");
  expect(await running).toBe("done");
  await next;
  expect(started).toEqual(["next"]);
});
