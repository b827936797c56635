import { describe, expect, it } from "vitest";
import { CONTROL_SET } from "../../src/bench/results.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderText } from "../../src/report/text.js";
import { isSentence } from "../../src/score/behaviour.js";
import { summarize } from "../../src/score/summarize.js";
import { createRandom } from "../../src/stats/random.js";
import { failed, madeUpCall, madeUpRun, right } from "../support/made-up-run.js";

const values = (arm) => Object.fromEntries(Object.entries(arm.metrics).map(([name, { value }]) => [name, value]));
const evidenceCase = () => ({ expected: undefined, relevant: ["a", "b", "c", "d"] });
const found = (...hits) => ({ rank: hits[0], evidence: { relevant: 4, hits } });

describe("metrics", () => {
  it("scores tool choices, and leaves failed trials out", () => {
    const outcomes = [{}, right(false), { rank: 4, probability: 0.1, chosen: "beta" }, failed];
    const [arm] = summarize(madeUpRun({ a: (index) => outcomes[index] }, { cases: 4 })).arms;
    expect(arm).toMatchObject({ cases: 4, trials: 4, errors: 1, descriptionTokens: 100 });
    expect(values(arm)).toEqual({
      "recall@1": 1 / 3,
      "recall@3": 2 / 3,
      mrr: 1.75 / 3,
      probability: expect.closeTo(0.4),
    });
    expect(arm.tools).toEqual([
      { tool: "alpha", expected: 3, recall: 1 / 3, chosen: 1, precision: 1 },
      { tool: "beta", expected: 0, chosen: 2, precision: 0 },
    ]);
    expect(arm.confusions).toEqual([{ expected: "alpha", chosen: "beta", trials: 2 }]);
  });

  it("scores evidence, where finding nothing is a zero and no failure", () => {
    const run = madeUpRun({ a: (index) => (index ? found() : found(2, 3, 11)) }, { cases: 2, caseOf: evidenceCase });
    const ndcg = (1 / Math.log2(3) + 0.5) / (1 + 1 / Math.log2(3) + 0.5 + 1 / Math.log2(5));
    expect(values(summarize(run).arms[0])).toEqual({
      "recall@1": 0,
      "recall@3": 0.25,
      mrr: 0.25,
      "ndcg@10": expect.closeTo(ndcg / 2, 10),
    });
  });

  it("keeps the kinds of case apart in a suite that mixes them", () => {
    const kinds = [{}, { arguments: { a: 1 } }, evidenceCase()];
    const outcomes = [{}, { argumentsMatch: false }, found(1)];
    const summary = summarize(
      madeUpRun({ a: (index) => outcomes[index] }, { cases: 3, caseOf: (index) => kinds[index] }),
    );
    expect(values(summary.arms[0])).toMatchObject({
      "recall@1": 1,
      arguments: 0,
      "evidence-recall@1": 0.25,
      "evidence-mrr": 1,
    });
  });

  it("takes another baseline, depths, metric and margin, and refuses unknown ones", () => {
    const run = madeUpRun({ a: () => ({}), b: () => ({}) });
    expect(summarize(run, { baseline: "b", k: [2], margin: 0.1 }).comparisons[0]).toMatchObject({
      baseline: "b",
      set: "a",
      metric: "recall@2",
      verdict: "same",
    });
    expect(summarize(run, { metric: "Recall@7" }).metrics).toContain("recall@7");
    expect(() => summarize(run, { metric: "mmr" })).toThrow('no metric "mmr". Did you mean "mrr"?');
    expect(() => summarize(run, { baseline: "nothing" })).toThrow("Choose from: a, b");
  });

  it("gives the share of cases that go to rivals", () => {
    const summary = summarize(madeUpRun({ a: (index) => right(index % 4, "Bash") }, { record: { rivals: ["Bash"] } }));
    expect(summary.arms[0].rivalShare).toBe(0.25);
    expect(renderText(summary, { verbose: true })).toContain("Rival tools competed: Bash.");
  });
});

describe("comparisons", () => {
  it("do not depend on the order of trials", () => {
    const random = createRandom(5);
    const noisy = () => ({ ...right(random.next() < 0.7), probability: random.next() });
    const run = madeUpRun({ a: noisy, b: noisy, c: noisy }, { orders: 4, models: ["m", "n"] });
    expect(summarize({ ...run, trials: random.shuffle(run.trials) })).toEqual(summarize(run));
  });

  it("pair only the cases that both sets ran, and list the rest apart", () => {
    const run = madeUpRun({ a: (index) => right(index >= 10), b: (index) => (index < 10 ? null : {}) });
    run.record.sets[1].leftOut = run.record.cases.slice(0, 10).map(({ id }) => id);
    const summary = summarize(run);
    expect(summary.comparisons[0]).toMatchObject({ delta: 0, cases: 30, worstCase: { unscored: 10 } });
    expect(summary.warnings).toMatchObject([{ code: "dropped-cases", set: "b" }]);
    // The baseline has 75% on all of its cases, which must not stand above a change of 0.
    expect(renderText(summary)).toMatch(/\na +30 +100.0%.*\nb +30 +100.0%.* 0.0/);
    expect(renderMarkdown(summary)).not.toContain("75.0%");
    expect(renderText(summary, { verbose: true })).toContain(
      'Left out of comparisons with "b", which does not offer their tools: 10 cases',
    );
  });

  it("say what a shorter set may cost, and what would settle it", () => {
    const text = renderText(
      summarize(madeUpRun({ long: (index) => right(index % 2), short: (index) => right(index % 2) })),
    );
    expect(text).toContain("It is at most 8.9 points worse, with 20% fewer tokens in the whole surface.");
    expect(text).toContain('about 200 cases (now 40) would settle it as "same"');
  });

  it("name the view, the method and the shortlist", () => {
    const record = { shortlist: { size: 6, groups: [["alpha"], ["beta"]] } };
    const summary = summarize(madeUpRun({ a: () => ({}) }, { record }));
    for (const text of [renderText(summary, { verbose: true }), renderMarkdown(summary)]) {
      expect(text).toMatch(/view compact .*Made up\.\n.*Shortlist of 6/);
    }
  });
});

describe("the control arm", () => {
  const sets = { a: (index) => right(index % 2), b: (index) => right(index % 2 || index < 16) };

  it("shows that a model reads descriptions, and stays out of Holm's correction", () => {
    const summary = summarize(madeUpRun({ ...sets, [CONTROL_SET]: () => right(false) }));
    expect(summary.judgeChecks).toMatchObject([{ model: "m", delta: -0.5, readsDescriptions: "yes" }]);
    expect(summary.comparisons).toEqual(summarize(madeUpRun(sets)).comparisons);
    expect(renderText(summary)).toContain("m reads descriptions here");
  });

  it("empties a verdict of same when the swap changes nothing", () => {
    const summary = summarize(madeUpRun({ a: sets.a, b: sets.a, [CONTROL_SET]: sets.a }, { cases: 200 }));
    expect(summary.warnings).toMatchObject([{ code: "descriptions-unread" }]);
    expect(renderText(summary)).toMatch(/"b" is the same as "a".*\n {2}This means nothing/);
  });
});

describe("episodes", () => {
  it("are explained by their calls", () => {
    const run = madeUpRun({ a: () => found(1) }, { cases: 4, caseOf: evidenceCase });
    const properties = { query: { type: "string" }, limit: { type: "integer" }, deep: { type: "boolean" } };
    run.record.sets[0].tools = { search: { name: "search", inputSchema: { properties, required: ["query"] } } };
    const calls = [
      [
        madeUpCall("search", { query: "where redirects are followed", limit: 5 }),
        madeUpCall("read", { path: "a b c d" }),
      ],
      [madeUpCall("search", { query: "redirect|follow", limit: 5 })],
      [madeUpCall("read", undefined, { valid: false, outcome: "refused" })],
      [],
    ];
    run.episodes = calls.map((each, index) => ({
      model: "m",
      set: "a",
      case: `c${index}`,
      order: 0,
      calls: each,
      tokens: 50,
    }));
    const { behaviour } = summarize(run).arms[0];
    expect(behaviour).toMatchObject({
      callsPerCase: 1,
      tokensPerCase: 50,
      valid: 0.75,
      refused: 0.25,
      queries: 2,
      sentences: 0.5,
    });
    expect(behaviour.firstTools[0]).toEqual({ tool: "search", share: 0.5 });
    expect(behaviour.parameters.slice(-2)).toMatchObject([
      { parameter: "limit", calls: 2, given: 2, values: [{ value: "5", calls: 2 }] },
      { parameter: "deep", given: 0 },
    ]);
  });

  it.each([
    ["How is $ref resolved?", true],
    ["redirects followed in this repo", true],
    ["redirects|followed by the client", false],
    ["getToken parseUrl buildPath", false],
    ["function .* handles the redirect", false],
    ["redirect handling", false],
  ])("tell whether %j is a sentence", (query, sentence) => {
    expect(isSentence(query)).toBe(sentence);
  });
});
