// Exit 0 means that the run could have seen the regression, and did not.

import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  applyGates,
  evaluate,
  lintSuite,
  loadSuite,
  openJudge,
  readRun,
  runSuite,
  summarize,
  writeRun,
} from "../../src/index.js";
import { folder } from "../support/folder.js";
import { failed, madeUpRun, right } from "../support/made-up-run.js";
import { scriptedJudge, toolOf } from "../support/scripted-judge.js";
import { topicSuite } from "../support/topics.js";

const EVERY_GATE = [{ failOnWorse: true }, { failOnBroken: true }, { maxLoss: 0.3 }, { min: 0.5 }];
const [WORSE, BROKEN] = EVERY_GATE;
const AGENT = { kind: "agent" };
const gate = (run, gates) => applyGates(summarize(run), gates);
const undecided = (reason) => ({
  status: "undecided",
  reasons: expect.arrayContaining([expect.stringMatching(reason)]),
});
const expectUndecided = (summary, reason) => {
  for (const gates of EVERY_GATE) expect(applyGates(summary, gates), JSON.stringify(gates)).toEqual(undecided(reason));
};
const always = () => ({});
const wrongIn = (from, to) => (index) => right(index < from || index >= to);

describe("over generated runs", () => {
  const shapes = fc.record({
    // Each group's size, and in how many of four orders the baseline wins it.
    groups: fc.array(fc.tuple(fc.constantFrom(1, 1, 1, 2, 5, 40), fc.constantFrom(0, 0, 2, 4, 4, 4)), {
      minLength: 1,
      maxLength: 40,
      size: "max",
    }),
    orders: fc.integer({ min: 1, max: 6 }),
    harmless: fc.nat(8),
    orderFixed: fc.boolean(),
    metric: fc.constantFrom("recall@1", "mrr"),
  });
  function runOf({ groups, orders, harmless, orderFixed, metric }, tried) {
    const cases = groups.flatMap(([size, wins], group) => Array(size).fill({ group, wins }));
    const usual = (index, order) => right((index + order) % 4 < cases[index].wins);
    const others = Array.from({ length: harmless }, (_, at) => [`harmless${at}`, usual]);
    const sets = {
      old: usual,
      ...Object.fromEntries(others),
      new: (index, order) => tried(cases[index], usual(index, order)),
    };
    const caseOf = (index) => ({ group: `g${cases[index].group}` });
    return madeUpRun(sets, {
      cases: cases.length,
      orders,
      caseOf,
      model: { ...AGENT, orderFixed },
      record: { k: [1], metric },
    });
  }

  it("no gate passes a set that collapses, whatever the sizes, groups, orders and sets", () => {
    const statuses = new Set();
    const share = fc.integer({ min: 0, max: 100 }).map((percent) => percent / 100);
    fc.assert(
      fc.property(shapes, share, (shape, bound) => {
        const summary = summarize(runOf(shape, () => ({ ...right(false), rank: 4 })));
        for (const gates of [WORSE, BROKEN, { maxLoss: bound }, { min: bound }, { min: bound, minFor: "new" }]) {
          const { status } = applyGates(summary, gates);
          statuses.add(status);
          expect(status, JSON.stringify(gates)).not.toBe("passed");
        }
      }),
    );
    expect(statuses.size).toBe(2);
  });

  it("nor does worse or broken pass one that keeps a few groups, and loses over half of its score", () => {
    fc.assert(
      fc.property(shapes, fc.integer({ min: 1, max: 5 }), (shape, kept) => {
        const summary = summarize(runOf(shape, ({ group }, usual) => (group < kept ? usual : right(false))));
        const [before, after] = [summary.arms[0], summary.arms.at(-1)].map(
          ({ metrics }) => metrics[shape.metric].value,
        );
        if (after > before / 2) return;
        for (const gates of [WORSE, BROKEN]) expect(applyGates(summary, gates).status).not.toBe("passed");
      }),
      { numRuns: 50 },
    );
  });

  it("every gate passes a harmless change on an adequate suite, and says what it could have seen", () => {
    const adequate = fc.record({
      cases: fc.integer({ min: 30, max: 80 }),
      size: fc.integer({ min: 1, max: 2 }),
      orders: fc.integer({ min: 2, max: 6 }),
    });
    fc.assert(
      fc.property(adequate, ({ cases, size, orders }) => {
        const caseOf = (index) => ({ group: `g${Math.floor(index / size)}` });
        const sets = { old: wrongIn(0, 3), new: wrongIn(0, 3) };
        const summary = summarize(madeUpRun(sets, { cases, orders, caseOf, model: { ...AGENT, orderFixed: false } }));
        for (const gates of EVERY_GATE) {
          const { status, sensitivity } = applyGates(summary, gates);
          expect([status, sensitivity[0]]).toEqual(["passed", expect.stringContaining("could have seen")]);
        }
      }),
      { numRuns: 20 },
    );
  });
});

describe("a run that could not have seen a loss", () => {
  const run = (sets, options = {}) => madeUpRun(sets, { cases: 60, model: AGENT, ...options });

  it("has under six groups, though a gate that fails still fails", () => {
    const caseOf = (index) => ({ group: `g${index % 5}` });
    const harmless = summarize(run({ a: always, b: always }, { caseOf }));
    for (const gates of [WORSE, BROKEN, { maxLoss: 0.9 }, { min: 0.5 }])
      expect(applyGates(harmless, gates)).toEqual(undecided("5 groups of cases.*at least 6"));
    const fallen = run({ a: always, b: () => right(false) }, { caseOf });
    expect([WORSE, { min: 0.5 }].map((gates) => gate(fallen, gates).status)).toEqual(["undecided", "failed"]);
  });

  it("has a baseline that wins too few groups, unless the set is better", () => {
    expect(gate(run({ a: wrongIn(4, 60), b: () => right(false) }), WORSE)).toEqual(undecided("not even a collapse"));
    expect(gate(run({ a: wrongIn(4, 60), b: always }), WORSE).status).toBe("passed");
  });

  it("has so many sets that Holm's correction hides a loss", () => {
    const many = Object.fromEntries([..."cdefgh"].map((name) => [name, always]));
    expect(gate(run({ a: always, b: always, ...many }, { cases: 7 }), WORSE)).toEqual(undecided("fewer sets"));
    expect(gate(run({ a: always, b: wrongIn(0, 7), ...many }), WORSE)).toEqual(undecided("Compare it alone"));
  });

  it("has too few cases for a tool that loses them all", () => {
    const caseOf = (index) => ({ expected: [index < 4 ? "rare" : "alpha"] });
    expect(gate(run({ a: always, b: wrongIn(0, 4) }, { caseOf }), WORSE)).toEqual(undecided("every case of rare"));
    expect(gate(run({ a: always, b: wrongIn(0, 3) }, { caseOf }), WORSE).status).toBe("passed");
  });

  describe("has nothing at stake in a tool", () => {
    const changing = (outcome, caseOf, untested = []) => {
      const made = run({ a: outcome, b: outcome }, { caseOf, record: { untested } });
      for (const set of made.record.sets) set.tools = { alpha: toolOf("alpha", "A."), rare: toolOf("rare", set.name) };
      return made;
    };

    it.each([
      ["whose cases are all lost", wrongIn(0, 3), (index) => ({ expected: [index < 3 ? "rare" : "alpha"] })],
      ["whose cases another tool wins", always, () => ({ expected: ["alpha", "rare"] })],
    ])("%s", (_what, outcome, caseOf) => {
      expect(gate(changing(outcome, caseOf), WORSE)).toEqual(undecided("changes rare, which m never rightly"));
      expect(gate(changing(outcome, caseOf, ["rare"]), WORSE).status).toBe("passed");
    });

    it("that is removed, and has no case", () => {
      const removing = changing(always, () => ({}));
      delete removing.record.sets[1].tools.rare;
      expect(gate(removing, WORSE)).toEqual(undecided("changes rare, which no case"));
    });
  });

  it("is a file of trials in which original is not first, until the baseline is named", () => {
    const sorted = run({ new: wrongIn(0, 30), original: always }, { record: { planHash: "" } });
    expect(gate(sorted, WORSE)).toEqual(undecided("Name one with --baseline"));
    expect(applyGates(summarize(sorted, { baseline: "original" }), WORSE).status).toBe("failed");
    expect(applyGates(summarize(sorted, { baseline: "new" }), WORSE).status).toBe("passed");
  });

  it("is not one whose sets are worded alike, which can lose nothing", () => {
    const alike = run({ a: always, b: always });
    for (const set of alike.record.sets) set.tools.alpha = toolOf("alpha", "A.");
    expect(gate(alike, { maxLoss: 0.01 }).status).toBe("passed");
    alike.record.sets[1].tools.alpha = toolOf("alpha", "B.");
    expect(gate(alike, { maxLoss: 0.01 }).status).toBe("failed");
  });

  it("has one order for a judge that order can move", () => {
    const once = run({ a: always, b: wrongIn(0, 20) }, { model: { ...AGENT, orderFixed: false } });
    expect(summarize(once)).toMatchObject({ comparisons: { 0: { verdict: "unclear" } }, broken: [], unconfirmed: [] });
    expectUndecided(summarize(once), "one order cannot tell");
  });

  it.each([
    ["decides by a recall that so few tools cannot miss", { record: { metric: "recall@4" } }, "cannot be missed"],
    ["mixes the answers of two models", { model: { ...AGENT, answeredBy: ["x", "y"] } }, "same model"],
  ])("%s", (_what, options, reason) => {
    expectUndecided(summarize(run({ a: always, b: always }, options)), reason);
  });

  it("scores a tuned set on its training cases", () => {
    const fitted = run({ a: always, b: always }, { caseOf: (index) => ({ split: index % 2 ? "test" : "train" }) });
    fitted.record.sets[1].tuned = true;
    expectUndecided(summarize(fitted, { split: "train" }), "fitted to");
    expect(gate(fitted, WORSE).status).toBe("passed");
  });

  it("lacks a trial, or every answer to a case", () => {
    const lacking = (outcome) => (index) => (index ? {} : outcome);
    expectUndecided(summarize(run({ a: always, b: lacking(null) })), "missing trial");
    expectUndecided(summarize(run({ a: always, b: lacking(failed) })), "no answer to 1 case");
  });

  it("lacks shards, though a gate that fails still fails", () => {
    const record = { shard: { index: 1, count: 2 } };
    expectUndecided(summarize(run({ a: always, b: always }, { record })), "Shards are missing");
    expect(gate(run({ a: always, b: wrongIn(0, 30) }, { record }), WORSE).status).toBe("failed");
  });

  it("is told from one that could by a loss that it really would see", () => {
    const [{ smallestLoss }] = summarize(run({ a: always, b: always })).comparisons;
    const statusAt = (lost) => gate(run({ a: always, b: wrongIn(0, lost) }), WORSE).status;
    expect([0, 1].map((fewer) => statusAt(Math.round(smallestLoss * 60) - fewer))).toEqual(["failed", "passed"]);
  });
});

describe("with a cheap judge", () => {
  const suiteOf = (files, keys) => loadSuite(join(folder({ ...topicSuite(keys), ...files }), "suite.yaml"));
  const scored = async (files, keys, options = {}) =>
    summarize(await runSuite({ ...suiteOf(files, keys), split: options.split }, { gates: WORSE, ...options }), options);
  const HARMLESS = { "descriptions/new/t0.md": "All about apple." };
  const IDLE = { "descriptions/new/wipe.md": "Harmless." };

  it("every gate passes a harmless change, and none without its control", async () => {
    const summary = await scored(HARMLESS);
    expect(EVERY_GATE.map((gates) => applyGates(summary, gates).status)).toEqual(Array(4).fill("passed"));
    expectUndecided(await scored(HARMLESS, {}, { checkJudge: false }), "no control");
  });

  it("none passes when the judge goes by names", async () => {
    const names = ["alder", "birch", "cedar"];
    const cases = Array.from({ length: 30 }, (_, at) => ({
      prompt: `${names[at % 3]} ${at}`,
      expected: names[at % 3],
    }));
    const worded = (text) => names.map((name, at) => toolOf(name, text(at)));
    for (const [before, reason] of [
      [(at) => `Text ${"abc"[at]}x.`, "failed the control"],
      [() => "Alike.", "control was skipped"],
    ]) {
      const surfaces = [
        { name: "old", tools: worded(before) },
        { name: "new", tools: worded(() => "Do not ever use this one.") },
      ];
      expectUndecided(summarize(await evaluate({ surfaces, cases, judge: await openJudge("bm25") })), reason);
    }
  });

  it("a judge of one's own gets its control when a gate is named", async () => {
    const { openJudge } = scriptedJudge({ fingerprint: undefined });
    const cases = Array.from({ length: 8 }, (_, at) => ({ prompt: `<${at}>`, expected: `t${at}` }));
    const files = {
      "tools.json": JSON.stringify(cases.map(({ prompt, expected }) => toolOf(expected, prompt))),
      "descriptions/new/t0.md": "<0>!",
    };
    expect(applyGates(await scored(files, { cases }, { openJudge }), WORSE).status).toBe("passed");
    expect(applyGates(await scored(files, { cases }, { openJudge, gates: {} }), WORSE)).toEqual(undecided("skipped"));
  });

  it.each([
    ["no case expects", IDLE, {}, {}],
    ["the suite's filter leaves out", IDLE, { tools: "t*" }, {}],
    [
      "only the other split expects",
      IDLE,
      { cases: ["cases.csv", { prompt: "erase", expected: "wipe", split: "train" }] },
      { split: "test" },
    ],
  ])("none passes a change to a tool that %s, unless it is untested", async (_what, files, keys, options) => {
    expectUndecided(await scored(files, keys, options), "changes wipe, which no case");
    expect(applyGates(await scored(files, { ...keys, untested: "wi*" }, options), WORSE).status).toBe("passed");
  });

  it.each([
    ["the server's instructions", { "descriptions/new/_set.md": "Never call a tool." }],
    ["the schemas of t0", { "descriptions/new/t0.md": "---\nparameters:\n  id: { description: Anything. }\n---\n" }],
  ])("none passes an unseen change to %s", async (part, files) => {
    expectUndecided(await scored(files, { untested: "*" }), `did not see the changes to ${part}`);
  });

  it("min does not pass a lone set that hides the tools of some cases", async () => {
    const summary = await scored({ "descriptions/new/_set.md": "---\ntools: [t0, t1, t2]\n---\n" }, { sets: ["new"] });
    expect(applyGates(summary, { min: 0.5 })).toEqual(undecided("lacks the tools for 20 cases"));
  });

  it("lint says when there are too few groups, and heeds untested", async () => {
    const rules = async (keys) =>
      (await lintSuite(join(folder({ ...topicSuite(keys), ...HARMLESS }), "suite.yaml"))).findings.map(
        ({ rule }) => rule,
      );
    const cases = Array.from({ length: 20 }, (_, at) => ({
      prompt: `fruit ${at}`,
      group: `g${at % 5}`,
      expected: "t0",
    }));
    expect(await rules({ cases })).toEqual(expect.arrayContaining(["few-groups", "uncovered-tool"]));
    expect((await rules({ untested: "wipe" })).filter((rule) => /few-groups|uncovered/.test(rule))).toEqual([]);
  });
});

it.each([
  ["past its cut", "full", 5000, [], "the end of alpha"],
  ["past the cut of a loaded tool", "names", 17_000, [], "the end of alpha"],
  [
    "to a tool that it left out",
    "full",
    5,
    ["Claude Code left out alpha, so no request could go there."],
    "the host left out",
  ],
])("no gate passes a change that a host hid: %s", (_what, view, length, told, reason) => {
  const warnings = told.map((message) => ({ code: "changed-by-host", message, model: "m" }));
  const model = { ...AGENT, host: "claude-code", view };
  const run = madeUpRun({ a: always, b: always }, { model, record: { warnings } });
  for (const set of run.record.sets) set.tools.alpha = toolOf("alpha", "x".repeat(length) + set.name);
  expectUndecided(summarize(run), reason);
});

it("nor one that begins before a host's cut and goes on past it", () => {
  const run = madeUpRun({ a: always, b: always }, { model: { ...AGENT, host: "claude-code", view: "full" } });
  for (const set of run.record.sets) set.tools.alpha = toolOf("alpha", set.name.repeat(5000));
  expectUndecided(summarize(run), "the end of alpha");
});

describe("the gate broken", () => {
  it("fails on one case that is always lost, and not on one that is sometimes", () => {
    const b = (index, order) => right(index > 1 || (index === 1 && order > 0));
    const summary = summarize(madeUpRun({ a: always, b }, { orders: 4 }));
    expect(summary.broken).toEqual([{ model: "m", set: "b", case: "c0", was: "alpha", now: "beta" }]);
    expect(applyGates(summary, BROKEN)).toEqual({
      status: "failed",
      reasons: [expect.stringContaining("c0 (alpha to beta)")],
    });
  });

  /** An agent that loses the first case under the new wording on its first `unlucky` askings. */
  async function sampled(unlucky) {
    const cases = Array.from({ length: 8 }, (_, at) => ({ id: `c${at}`, prompt: `<${at}>`, expected: `t${at}` }));
    const cwd = folder({
      ...topicSuite({ cases }),
      "tools.json": JSON.stringify(cases.map(({ prompt, expected }) => toolOf(expected, prompt))),
      "descriptions/new/t0.md": "<0> anew",
    });
    let askings = 0;
    const { openJudge } = scriptedJudge({
      ...AGENT,
      fingerprint: cwd,
      async rank({ offer: { tools }, messages: [{ content }] }) {
        const slips =
          content === "<0>" && tools.some(({ description }) => description.endsWith("anew")) && askings++ < unlucky;
        const scores = tools.map(({ description }) => Number(description.includes(slips ? "<1>" : content)));
        return { scores, probabilities: scores };
      },
    });
    const run = (gates) => runSuite(loadSuite(join(cwd, "suite.yaml")), { openJudge, gates });
    return { run, askings: () => askings };
  }

  it("is cleared by a fresh asking when a sampling judge was only unlucky", async () => {
    const { run, askings } = await sampled(4);
    expect(gate(await run({}), BROKEN)).toEqual(undecided("fresh askings have not confirmed"));
    expect([gate(await run(BROKEN), BROKEN).status, askings()]).toEqual(["passed", 5]);
  });

  it("is confirmed past the cache on every run, and from the stored run", async () => {
    const { run, askings } = await sampled(Infinity);
    await run(BROKEN);
    const [again, out] = [await run(BROKEN), folder()];
    expect(askings()).toBe(4 + 3 + 3);
    await writeRun(out, again, summarize(again));
    const summary = summarize(await readRun([out]));
    expect(summary.broken).toEqual([{ model: "scripted", set: "new", case: "c0", was: "t0", now: "t1" }]);
    expect(applyGates(summary, BROKEN).status).toBe("failed");
  });
});

describe("tool orders", () => {
  const modelOf = async (script, count, settings) => {
    const tools = Array.from({ length: count }, (_, at) => toolOf(`t${at}`, `${at}`));
    const judge = await scriptedJudge(script).openJudge();
    const run = await evaluate({
      surfaces: [{ name: "a", tools }],
      cases: [{ prompt: "0", expected: "t0" }],
      judge,
      settings,
    });
    return [run.record.models[0].orderFixed, run.trials.length];
  };

  it("are fixed for a host's repeats, and where every order is tried", async () => {
    expect(await modelOf({ host: "claude-code" }, 5, { orders: 1 })).toEqual([true, 1]);
    expect(await modelOf({}, 2, {})).toEqual([true, 2]);
    expect(await modelOf({}, 2, { orders: 1 })).toEqual([false, 1]);
  });

  it("come in three pairs by default for a judge that pools them, and in four for the judge beside it", async () => {
    expect(await modelOf({ pairsOrders: true }, 5, {})).toEqual([false, 3]);
    const suite = loadSuite(join(folder(topicSuite({ sets: ["original"], models: ["blend", "small"] })), "suite.yaml"));
    const openJudge = (name) =>
      scriptedJudge({ name, fingerprint: undefined, pairsOrders: name === "blend" }).openJudge();
    expect(summarize(await runSuite(suite, { openJudge })).arms.map(({ byOrder }) => byOrder.length)).toEqual([3, 4]);
  });
});
