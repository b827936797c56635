import { describe, expect, it } from "vitest";
import { renderHtml } from "../../src/report/html/render.js";
import { renderMarkdown } from "../../src/report/markdown.js";
import { renderText } from "../../src/report/text.js";
import { summarize } from "../../src/score/summarize.js";
import { madeUpRun, right } from "../support/made-up-run.js";

const tool = (name, description, properties = {}) => ({ name, description, inputSchema: { properties } });
const nested = (description) => ({ filter: { type: "object", properties: { field: { description } } } });

/** Under `b`, case 0 is always lost, 1 nearly always, 2 is mended, 3 goes from one wrong tool to another, and 4 is a coin flip. */
function changedRun(options = {}) {
  const torn = { second: "alpha", why: "beta <says> so" };
  const run = madeUpRun(
    {
      a: (index) => right(index !== 2 && index !== 3, "gamma"),
      b: (index, order) =>
        [{ ...right(false), ...torn }, right(order === 0), {}, right(false), right(order % 2)][index] ?? {},
    },
    { cases: 20, orders: 8, model: { kind: "agent", readings: 8, orderFixed: false }, ...options },
  );
  const [a, b] = run.record.sets;
  a.tools = {
    alpha: tool("alpha", "Reads.", nested("A name.")),
    beta: tool("beta", "Writes."),
    other: tool("other", "Old."),
  };
  b.tools = {
    alpha: tool("alpha", "Reads.", nested("An id.")),
    beta: tool("beta", "Writes. Always."),
    other: tool("other", "New."),
  };
  return run;
}

describe("what changed", () => {
  const summary = summarize(changedRun());

  it("has each request that clearly moved, the worst first, and no coin flip", () => {
    expect(summary.moved.map((each) => [each.case, each.outcome, each.was, each.now, each.second])).toEqual([
      ["c0", "broken", "alpha", "beta", "alpha"],
      ["c1", "lost", "alpha", "beta", "alpha"],
      ["c3", "moved", "gamma", "beta", undefined],
      ["c2", "mended", "gamma", "alpha", undefined],
    ]);
    expect(summary.broken.map((each) => each.case)).toEqual(["c0"]);
  });

  it("has the edits to those requests' tools, nested parameters too, and to no other", () => {
    expect(summary.reworded).toEqual([
      { set: "b", tool: "alpha", part: "parameter filter.field", before: "A name.", after: "An id." },
      { set: "b", tool: "beta", part: "", before: "Writes.", after: "Writes. Always." },
    ]);
  });

  it("opens the Markdown, with each edit once, and the terminal's text", () => {
    const page = renderMarkdown(summary);
    expect(page).toMatch(
      /^# made-up\n\n## What changed\n.*### 1 request broken, 1 lost and 1 moved in "b".*## Verdict/s,
    );
    expect(page).toContain("| broken | prompt 0 | alpha | beta | alpha | beta &lt;says&gt; so |");
    expect(page.match(/<ins>An id\.<\/ins>/g)).toHaveLength(1);
    expect(renderText(summary)).toMatch(
      /^What changed: 1 request broken, 1 lost, 1 moved and 1 mended\n.*\nbroken +b +alpha +beta +prompt 0\n/,
    );
  });

  it("follows the verdict of a cheap judge, and leaves such a judge out beside an agent", () => {
    const cheap = summarize(changedRun({ model: {} }));
    expect(renderMarkdown(cheap)).toMatch(/^# made-up\n\n\*\*With m.*## What changed/s);
    const both = changedRun({ models: ["m", "bm25"] });
    both.record.models[1].kind = "search";
    expect(new Set(summarize(both).moved.map(({ model }) => model))).toEqual(new Set(["m"]));
  });

  it("holds a request that is always lost, though no one tool takes it", () => {
    const run = madeUpRun(
      { a: (_, order) => ({ chosen: order % 2 ? "alpha" : "twin" }), b: (index, order) => right(index, `t${order}`) },
      { orders: 4, caseOf: () => ({ expected: ["alpha", "twin"] }) },
    );
    expect(summarize(run).moved.filter(({ outcome }) => outcome === "broken")).toMatchObject([{ case: "c0", now: "" }]);
  });

  it("gives the query that no longer finds a tool, and the edit to the one that outranks it", () => {
    const query = "pay back";
    const run = madeUpRun(
      {
        a: () => ({ rank: 2, query, loaded: ["beta", "twin"] }),
        b: (index) => (index ? { rank: 2, query, loaded: ["beta", "twin"] } : { rank: 6, query, loaded: ["beta"] }),
      },
      {
        model: { kind: "host", search: { host: "claude-code", returns: 5 } },
        caseOf: () => ({ expected: ["alpha", "twin"] }),
      },
    );
    for (const set of run.record.sets) set.tools = { twin: tool("twin", "Refunds."), beta: tool("beta", set.name) };
    expect(renderMarkdown(summarize(run))).toContain(
      '| broken | prompt 0 | twin | not found | It searched for "pay back", and got beta. |\n\n> `beta`: <del>a</del> <ins>b</ins>',
    );
  });

  it("holds a case that another deciding metric breaks, and a parameter that goes without a word", () => {
    const run = madeUpRun(
      { a: () => ({ rank: 2, chosen: "beta" }), b: (index) => ({ rank: index ? 2 : 4, chosen: "beta" }) },
      { record: { metric: "recall@3" } },
    );
    const [a, b] = run.record.sets;
    [a.tools, b.tools] = [{ alpha: tool("alpha", "Reads.", { id: {} }) }, { alpha: tool("alpha", "Reads.") }];
    expect(summarize(run)).toMatchObject({
      moved: [{ case: "c0", outcome: "broken" }],
      reworded: [{ part: "parameter id", before: "(no text)", after: "" }],
    });
  });

  it("does not call a request mended that is now a coin flip", () => {
    const run = madeUpRun(
      { a: () => right(false), b: (_, order) => right(order % 2, "gamma") },
      { cases: 1, orders: 4 },
    );
    expect(summarize(run).moved).toMatchObject([{ outcome: "moved", was: "beta", now: "", second: undefined }]);
  });

  it("counts the requests that the Markdown has no room for", () => {
    const page = renderMarkdown(summarize(madeUpRun({ a: () => ({}), b: () => right(false) }, { cases: 70 })));
    expect(page).toMatch(/summary\.json has 20 more.*### 70 requests broken/s);
    expect(page.match(/^\| broken/gm)).toHaveLength(50);
  });

  it("calls a training request broken while the test split is scored, and says which split it lists", () => {
    const run = changedRun({ caseOf: (index) => ({ split: index < 5 ? "train" : "test" }) });
    expect(renderText(summarize(run, { split: "test" }))).toMatch(
      /^What changed: 1 request broken.*Only training requests/s,
    );
  });

  it("shows no test case", () => {
    const run = changedRun({ caseOf: (index) => ({ split: index === 0 ? "test" : "train" }) });
    const withheld = summarize(run);
    expect(withheld.moved).toHaveLength(3);
    for (const page of [renderMarkdown(withheld), renderText(withheld), renderHtml(run, withheld)])
      expect([page.includes("prompt 0"), page.includes("1 test request broke too.")]).toEqual([false, true]);
  });
});
