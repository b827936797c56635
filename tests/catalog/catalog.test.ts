import { afterEach, describe, expect, it, vi } from "vitest";
import { Refusal } from "../../src/base/errors.js";
import { openCatalog } from "../../src/catalog/catalog.js";
import { defineProvider, defineTool } from "../../src/catalog/define.js";
import { resultText, textResult } from "../../src/catalog/results.js";

const inputSchema = {
  type: "object",
  properties: { text: { type: "string" }, times: { type: "integer", minimum: 1, default: 2 } },
  required: ["text"],
  additionalProperties: false,
};

function providerOf(run, extra = {}) {
  return defineProvider({
    name: "mine",
    scope: "/somewhere",
    tools: [defineTool({ name: "repeat", description: "Repeats.", inputSchema }, run)],
    ...extra,
  });
}

const never = () => new Promise<string>(() => {});

afterEach(() => vi.useRealTimers());

describe("a call", () => {
  it("is answered with defaults filled in, leaving the caller's arguments as they were", async () => {
    const catalog = await openCatalog([providerOf(({ text, times }) => text.repeat(times))]);
    const args = { text: "ab" };
    expect(await catalog.call("repeat", args)).toMatchObject({
      outcome: "answered",
      result: textResult("abab"),
      scope: "/somewhere",
    });
    expect(args).toEqual({ text: "ab" });
  });

  it.each([
    [{}, '"text" is required'],
    [{ text: 1 }, '"text" must be string'],
    [{ text: "a", times: 0 }, '"times" must be >= 1'],
    [{ text: "a", tims: 3 }, '"tims" is not a parameter (parameters: text, times)'],
  ])("with %j is refused before the tool runs", async (args, reason) => {
    const run = vi.fn();
    const report = await (await openCatalog([providerOf(run)])).call("repeat", args);
    expect(report).toMatchObject({ outcome: "refused", result: { isError: true } });
    expect(resultText(report.result)).toContain(reason);
    expect(run).not.toHaveBeenCalled();
  });

  it.each([
    [new Refusal("Not there."), "refused"],
    [new Error("Not there."), "error"],
  ])("that throws %s is %s", async (thrown, outcome) => {
    const catalog = await openCatalog([providerOf(() => Promise.reject(thrown))]);
    expect(await catalog.call("repeat", { text: "" })).toMatchObject({ outcome, error: "Not there." });
  });

  it("is an error when the tool returns no result, or does not exist", async () => {
    const catalog = await openCatalog([providerOf(() => undefined)]);
    expect((await catalog.call("repeat", { text: "" })).error).toContain("returned no { content");
    expect(await catalog.call("nope", {})).toMatchObject({
      outcome: "error",
      error: expect.stringContaining("repeat"),
    });
  });

  it("reaches a wrapped server unchecked", async () => {
    const catalog = await openCatalog([providerOf((args) => JSON.stringify(args), { wrapped: true })]);
    expect(resultText((await catalog.call("repeat", { other: 1 })).result)).toBe('{"other":1}');
  });

  it("adds up the tokens that the tool spent", async () => {
    const run = (_args, { spendTokens }) => [3, 4].map((count) => spendTokens(count)).join();
    expect((await (await openCatalog([providerOf(run)])).call("repeat", { text: "" })).tokens).toBe(7);
  });

  it("rejects when the caller cancels, and tells the tool", async () => {
    const caller = new AbortController();
    let seen: AbortSignal | undefined;
    const run = (_args, { signal }) => {
      seen = signal;
      caller.abort(new Error("gone"));
      return never();
    };
    const catalog = await openCatalog([providerOf(run)]);
    await expect(catalog.call("repeat", { text: "" }, { signal: caller.signal })).rejects.toThrow("gone");
    expect(seen?.aborted).toBe(true);
  });
});

describe("the ceiling", () => {
  async function start(extra, options = {}) {
    let started: (context) => void;
    const context = new Promise((resolve) => {
      started = resolve;
    });
    const run = (_args, given) => {
      started(given);
      return never();
    };
    const catalog = await openCatalog([providerOf(run, extra)], options);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const ended = vi.fn();
    catalog.call("repeat", { text: "" }).then(ended);
    return { ended, context: await context };
  }

  it("ends a call that ignores its signal two minutes after its last progress", async () => {
    const { ended, context } = await start({});
    await vi.advanceTimersByTimeAsync(119_000);
    context.progress({ progress: 1 });
    await vi.advanceTimersByTimeAsync(119_000);
    expect(ended).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(2000);
    expect(ended.mock.calls[0][0]).toMatchObject({ outcome: "error", error: expect.stringContaining("120 s") });
    expect(context.signal.aborted).toBe(true);
  });

  it.each([
    [undefined, 0],
    [5000, 1],
  ])("holds a wrapped server only when asked for (%s ms)", async (callTimeoutMs, endings) => {
    const { ended } = await start({ wrapped: true, lastWords: () => "" }, { callTimeoutMs });
    await vi.advanceTimersByTimeAsync(3_600_000);
    expect(ended).toHaveBeenCalledTimes(endings);
  });
});

it("refuses a duplicate name, names both providers and closes them", async () => {
  const close = vi.fn();
  const opening = openCatalog([providerOf(never, { close }), providerOf(never, { name: "theirs", close })]);
  await expect(opening).rejects.toThrow(/"repeat" comes from both "mine" and "theirs"/);
  expect(close).toHaveBeenCalledTimes(2);
});
