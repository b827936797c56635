import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { logCalls, openLog } from "../../src/spool/log.js";
import { echoSurface } from "../support/echo-surface.js";
import { folder } from "../support/folder.js";
import { runFiles } from "../support/spool.js";

function logging({ isTTY = false, ...options } = {}) {
  const shown: string[] = [];
  return { shown, log: openLog({ stream: { isTTY, write: (text) => shown.push(text) }, env: {}, ...options }) };
}

const saved = (root) => runFiles(root, ".log").map((path) => readFileSync(join(root, path), "utf8"));

afterEach(() => vi.useRealTimers());

test.each([
  [true, {}, true],
  [false, {}, false],
  [true, { NO_COLOR: "1" }, false],
  [true, { TERM: "dumb" }, false],
  [false, { FORCE_COLOR: "1" }, true],
])("terminal %s with %o: colour %s", (isTTY, env, coloured) => {
  const { log, shown } = logging({ isTTY, env });
  log.warn("careful");
  expect(shown[0].includes("\x1b[33mwarn")).toBe(coloured);
});

test("others' text can neither steer the terminal nor pass for an entry", () => {
  const { log, shown } = logging();
  log.info("a\x1b[2Jb\r\n12:00:00Z error forged");
  expect(shown[0].slice(10)).toBe("info  a\\u001b[2Jb\n    12:00:00Z error forged\n");
});

test("writes a plain file for the run, split at UTC midnight", () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.parse("2026-03-01T23:59:59Z") });
  const root = folder();
  const { log } = logging({ folder: root, isTTY: true });
  log.info("before");
  vi.setSystemTime(Date.parse("2026-03-02T00:00:05Z"));
  log.error("after");
  expect(runFiles(root, ".log")).toEqual([
    `2026-03-01/tooltrial-23-59-59-${process.pid}.log`,
    `2026-03-02/tooltrial-00-00-00-${process.pid}.log`,
  ]);
  expect(saved(root)).toEqual(["2026-03-01T23:59:59.000Z info  before\n", "2026-03-02T00:00:05.000Z error after\n"]);
});

test("says once that its folder cannot be written, and goes on", () => {
  const { log, shown } = logging({ folder: join(folder({ taken: "" }), "taken") });
  log.info("still here");
  expect(shown).toEqual([expect.stringContaining("The log cannot write to"), expect.stringContaining("still here")]);
  expect(log.health()?.status).toBe("degraded");
});

test("shows calls that broke, and saves every call", async () => {
  const root = folder();
  const { log, shown } = logging({ folder: root });
  const surface = await echoSurface();
  logCalls(surface, log, { reasons: false });
  for (const name of ["echo", "refuse", "crash"]) {
    await surface.call(name, { text: "secret" }, { caller: { transport: "stdio" } });
  }
  expect(shown).toEqual([expect.stringMatching(/\[crash] error in [\d.]+ ms\n$/)]);
  expect(saved(root)[0]).toMatch(/\[echo] answered.*\n.*\[refuse] refused.*ms\n.*\[crash] error/);
});

test("masks a reason before it is cut short, and takes no tool's or file's name for a secret's", async () => {
  const { log, shown } = logging();
  const listTools = () => [{ name: "reset_password", inputSchema: { type: "object" } }];
  const callTool = () => Promise.reject(new Error(`${".".repeat(280)} redis://ada:made-up-and-long@db`));
  const surface = await echoSurface({ provider: { listTools, callTool } });
  logCalls(surface, log);
  await surface.call("reset_password", {}, { caller: { transport: "stdio" } });
  log.warn("terse/reset_password.md:1: no tool has this name.");
  expect(shown).toEqual([
    expect.stringMatching(/\[reset_password] error in .*redis:\/\/\[masked]…\n$/),
    expect.stringContaining("reset_password.md:1: no tool has this name."),
  ]);
});
