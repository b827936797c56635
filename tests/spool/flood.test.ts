import { expect, test } from "vitest";
import { QUEUE_LIMIT } from "../../src/files/daily-files.js";
import { folder } from "../support/folder.js";
import { callMessage, INITIALIZE } from "../support/http.js";
import { tooltrial } from "../support/program.js";
import { spooledRecords } from "../support/spool.js";
import { jsonLines } from "../support/spool-fixtures.js";

test("more calls than the queue holds, piped in at once, are all answered and recorded", async () => {
  const spool = folder();
  const calls = Array.from({ length: QUEUE_LIMIT * 2 }, (_, id) => callMessage(id + 1, "echo", { text: `${id}` }));
  const args = ["--stdio", "--spool", spool, "--provider", "./benchmarks/serve/echo-provider.mjs"];
  const { stdout } = await tooltrial(args, { input: jsonLines([INITIALIZE, ...calls]) });
  expect(stdout.trim().split("\n")).toHaveLength(calls.length + 1);
  expect(new Set(spooledRecords(spool).map((record) => record.responseBody)).size).toBe(calls.length);
});
