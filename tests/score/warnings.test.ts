import { describe, expect, it } from "vitest";
import { CONTROL_SET } from "../../src/bench/results.js";
import { controlSentences } from "../../src/report/sentences.js";
import { applyGates } from "../../src/score/gate.js";
import { summarize } from "../../src/score/summarize.js";
import { failed, madeUpRun, right } from "../support/made-up-run.js";
import { toolOf } from "../support/scripted-judge.js";

const usual = (index) => right(index % 4);
const warnings = (sets, options) =>
  Object.fromEntries(summarize(madeUpRun(sets, options)).warnings.map(({ code, message }) => [code, message]));
const only = (code, text) => ({ [code]: expect.stringContaining(text) });

describe("warnings", () => {
  it("are absent from an honest win", () => {
    expect(warnings({ a: usual, b: () => ({}) })).toEqual({});
  });

  it("are not repeated for each judge whose control was skipped for one reason", () => {
    const run = madeUpRun({ a: usual }, { models: ["x", "y", "z"] });
    for (const model of run.record.models)
      model.control = { skipped: model.name === "y" ? "it is slow." : "it costs." };
    expect(controlSentences(summarize(run))).toEqual([
      "For each of x and z, whether it reads descriptions here was not checked: it costs.",
      "Whether y reads descriptions here was not checked: it is slow.",
    ]);
  });

  it.each([
    [["alpha"], "undecided", [expect.stringContaining("did not see the changes to the descriptions of beta.")]],
    [["alpha", "beta"], "passed", []],
  ])("leave a loss unbounded for each changed tool that a host never loaded: %j", (loaded, status, reasons) => {
    const loading = (index) => ({ ...usual(index), loaded });
    const run = madeUpRun(
      { a: loading, b: loading },
      { caseOf: (index) => ({ expected: [index < 20 ? "alpha" : "beta"] }) },
    );
    Object.assign(run.record.models[0], { kind: "agent", host: "claude-code", view: "names" });
    for (const set of run.record.sets) {
      set.tools = Object.fromEntries(["alpha", "beta"].map((name) => [name, toolOf(name, set.name)]));
    }
    const summary = summarize(run);
    for (const gates of [{ maxLoss: 0.2 }, { failOnWorse: true }])
      expect(applyGates(summary, gates)).toMatchObject({ status, reasons });
    expect(summary.comparisons[0].wording.seen).toBe(true);
  });

  it("name a baseline at the ceiling or at chance", () => {
    expect(warnings({ a: (index) => right(index > 0) })).toEqual(only("baseline-at-ceiling", "97.5%"));
    expect(warnings({ a: (index) => right(index < 12) })).toEqual(
      only("baseline-at-chance", "a blind pick gets 25.0%"),
    );
  });

  const withOthers = (tool) => ({ caseOf: (index) => ({ expected: [index < 30 ? "alpha" : tool] }) });
  const greedy = { a: (index) => right(index >= 15, "gamma"), b: (index) => right(index < 36, "alpha") };

  it("name a set that wins by stealing", () => {
    expect(warnings(greedy, withOthers("beta"))).toEqual(only("steals-cases", "alpha takes 4 cases from beta"));
    expect(warnings(greedy, withOthers("none"))).toEqual(only("steals-none", '4 "none" cases'));
  });

  it("do not call it stealing when cases move both ways", () => {
    const a = (index) => (index < 30 ? greedy.a(index) : right(index > 33, "alpha"));
    expect(warnings({ ...greedy, a }, withOthers("beta"))).toEqual({});
  });

  it("name models that disagree, but not one that is only unclear", () => {
    const sets = (second) => ({ a: usual, b: (index, _order, model) => (model === "m" ? {} : second(index)) });
    const options = { models: ["m", "n"] };
    expect(
      warnings(
        sets(() => right(false)),
        options,
      ),
    ).toEqual(only("models-disagree", "better with m and worse with n"));
    expect(warnings(sets(usual), options)).toEqual({});
  });

  it("name a loss at a deeper k while the deciding metric is level", () => {
    const finds = (hits) => () => ({ rank: 1, evidence: { relevant: 2, hits } });
    const options = {
      cases: 200,
      caseOf: () => ({ expected: undefined, relevant: ["x", "y"] }),
      record: { k: [1, 20] },
    };
    expect(warnings({ a: finds([1, 15]), b: finds([1]) }, options)).toEqual(
      only("hidden-loss", "50.0 points of recall@20"),
    );
  });

  it("count failed and missing trials", () => {
    const losing = (outcome) => (index) => (index < 3 ? outcome : usual(index));
    expect(warnings({ a: usual, b: losing(failed) })).toEqual(only("failed-trials", "3 of 40 trials failed"));
    expect(warnings({ a: usual, b: losing(null) })).toEqual(only("missing-trials", "lacks 3 trials"));
    expect(warnings({ a: losing(null), b: losing(null) })).toEqual(only("missing-trials", "lacks 3 trials"));
  });
});

describe("gates", () => {
  const WORSE = { failOnWorse: true };
  const status = (sets, gates, options = {}) =>
    applyGates(summarize(madeUpRun(sets, { cases: 200, model: { kind: "agent" }, ...options })), gates).status;
  const failing = (count) => (index) => (index < count ? failed : usual(index));

  it("fail on a worse set, and only when asked", () => {
    expect([WORSE, {}].map((gates) => status({ a: () => ({}), b: usual }, gates))).toEqual(["failed", "passed"]);
  });

  it("fail when the interval allows more than the loss that is allowed", () => {
    const sets = { a: usual, b: usual };
    expect([0.01, 0.02].map((maxLoss) => status(sets, { maxLoss }))).toEqual(["failed", "passed"]);
  });

  it("ignore the control arm", () => {
    expect(status({ a: usual, b: usual, [CONTROL_SET]: () => right(false) }, { ...WORSE, maxLoss: 0.05 })).toBe(
      "passed",
    );
  });

  it("pass with failed trials only when those could not change the result", () => {
    const once = (count) => (index, order) => (order ? usual(index) : failing(count)(index));
    expect(status({ a: usual, b: failing(1) }, WORSE, { orders: 2 })).toBe("undecided");
    expect([1, 12, 200].map((count) => status({ a: usual, b: once(count) }, WORSE, { orders: 2 }))).toEqual([
      "passed",
      "undecided",
      "undecided",
    ]);
    expect(status({ a: failing(4), b: failing(4) }, { maxLoss: 0.02 })).toBe("undecided");
    expect(status({ a: usual, b: failing(2) }, WORSE, { cases: 5 })).toBe("undecided");
  });

  it("do not pass when nothing is compared", () => {
    expect(status({ a: usual }, WORSE)).toBe("undecided");
    expect(status({ a: usual, b: usual }, WORSE, { cases: 1 })).toBe("undecided");
    expect(status({ a: usual, b: usual }, WORSE, { record: { shard: { index: 1, count: 2 } } })).toBe("undecided");
    expect(status({ a: () => failed }, {})).toBe("undecided");
  });
});
