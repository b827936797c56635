import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { evaluate, loadSuite, openJudge, runSuite, summarize } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { REPO } from "../support/program.js";
import { toolOf } from "../support/scripted-judge.js";

const TOOLS = [toolOf("t_a", "apples"), toolOf("t_b", "pears"), toolOf("t_c", "plums"), toolOf("t_d", "figs")];
const surfaces = [
  { name: "old", tools: TOOLS },
  { name: "new", tools: TOOLS.with(1, toolOf("t_b", "pears and berries")) },
];
const cases = [
  { prompt: "apples", expected: "t_a" },
  { prompt: "berries", expected: "t_b" },
];

class Literal {
  name = "literal";
  #hit = 1;
  offers = [];
  async rank({ offer, messages }) {
    this.offers.push(offer.tools.map(({ name }) => name).join());
    const scores = offer.tools.map(({ description }) =>
      description.includes(messages.at(-1).content) ? this.#hit : 0,
    );
    return { scores, probabilities: scores.map(() => 1 / scores.length) };
  }
}

describe("evaluate", () => {
  it("scores surfaces in memory with a judge that only ranks, and leaves it open", async () => {
    const judge = Object.assign(new Literal(), { close: vi.fn() });
    const run = await evaluate({ surfaces, cases, judge });
    expect(summarize(run).arms.map(({ metrics }) => metrics["recall@1"].value)).toEqual([0.5, 1]);
    expect(run.trials.at(-1).ranked[0]).toBe("t_b");
    expect(judge.close).not.toHaveBeenCalled();
  });

  it.each(["train", "test"])(
    "gives a suite's cases the %s split and the trials that bench gives them",
    async (split) => {
      const written = Array.from({ length: 46 }, (_, at) => ({
        prompt: `${TOOLS[at % 4].description} number ${at}`,
        expected: TOOLS[at % 4].name,
        group: at < 40 ? undefined : `named-${at % 3}`,
      }));
      const file = JSON.stringify({ surface: "tools.json", models: ["bm25"], cases: written });
      const suite = loadSuite(join(folder({ "tools.json": JSON.stringify(TOOLS), "suite.yaml": file }), "suite.yaml"));
      const bench = await runSuite({ ...suite, split });
      expect(bench.record.cases.length).toBeGreaterThan(10);
      for (const given of [written, suite.cases]) {
        const { record, trials } = await evaluate({
          surfaces: [{ name: "original", tools: TOOLS }],
          cases: given,
          judge: await openJudge("bm25"),
          settings: { name: suite.name, split },
        });
        expect(trials).toEqual(bench.trials);
        expect([record.planHash, record.controlTrials]).toEqual([bench.record.planHash, bench.record.controlTrials]);
      }
    },
  );

  it("offers the baseline the same shortlists whatever its challenger, once they are fixed", async () => {
    const shortlist = [
      ["t_a", "t_d"],
      ["t_b", "t_c"],
    ];
    const offersBeside = async (tools) => {
      const judge = new Literal();
      await evaluate({ surfaces: [surfaces[0], { name: "x", tools }], cases, judge, settings: { shortlist } });
      return new Set(judge.offers);
    };
    const offers = await offersBeside(TOOLS.with(1, toolOf("t_b", "apples")));
    expect(offers).toEqual(new Set(["t_a,t_d", "t_d,t_a", "t_b,t_c", "t_c,t_b"]));
    expect(await offersBeside(TOOLS.with(2, toolOf("t_c", "apples")))).toEqual(offers);
  });

  it("warns that a search cannot compare sets that differ only in their instructions", async () => {
    const alike = ["Be brief.", "Prefer t_a."].map((instructions) => ({
      name: instructions,
      tools: TOOLS,
      instructions,
    }));
    const warningsOf = async (judge) => (await evaluate({ surfaces: alike, cases, judge })).record.warnings;
    expect(await warningsOf(await openJudge("bm25"))).toMatchObject([
      { code: "hidden-by-view", message: expect.stringMatching(/does not read the server's instructions/) },
    ]);
    expect(await warningsOf(new Literal())).toEqual([]);
  });

  it.each([
    [{ cases: [{ prompt: "x", expected: "t_aa" }] }, /cases\[0\].*"t_aa".*no such tool/],
    [{ cases: [{ prompt: "x", relevant: ["a.txt"] }] }, /calls tools/],
    [{ cases: [{ prompt: "x", expected: "t_a", arguments: { n: 1 } }] }, /literal only ranks tools/],
    [{ surfaces: [surfaces[0], surfaces[0]] }, /a name of its own/],
    [{ settings: { rivals: [TOOLS[0]] } }, /rival "t_a" has the name of a tool/],
    [{ settings: { orders: 0 } }, /whole number/],
  ])("refuses bad input %#", async (change, message) => {
    await expect(evaluate({ surfaces, cases, judge: new Literal(), ...change })).rejects.toThrow(message);
  });

  it("leaves memory level over a thousand calls, each with a new wording", () => {
    const program = `
      import { evaluate, openJudge } from "tooltrial";
      const judge = await openJudge("bm25");
      const { signal } = new AbortController();
      const heapAfter = async (from, to) => {
        for (let call = from; call < to; call++) {
          const tools = ${JSON.stringify(TOOLS)}.map((tool) => ({ ...tool, description: (" word" + call).repeat(100) }));
          await evaluate({ surfaces: [{ name: "s", tools }], cases: ${JSON.stringify(cases)}, judge, signal });
        }
        gc();
        return process.memoryUsage().heapUsed;
      };
      const warm = await heapAfter(0, 200);
      console.log(await heapAfter(200, 1200) - warm);`;
    // Optimised code is on the heap too, and goes on growing long after the first calls.
    const grown = execFileSync(process.execPath, ["--expose-gc", "--no-opt", "--input-type=module", "-e", program], {
      cwd: REPO,
    });
    // Keeping each call's wording alone would take 3 MB.
    expect(Number(grown)).toBeLessThan(1_000_000);
  });
});

it("the manual's examples print what their comments say", () => {
  const examples = [...readFileSync(join(REPO, "docs/library.md"), "utf8").matchAll(/```js\n(.*?)```/gs)];
  expect(examples).toHaveLength(3);
  for (const [, code] of examples) {
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", code], {
      cwd: REPO,
      encoding: "utf8",
    });
    expect(printed).toBe(code.split("// ").at(-1));
  }
});
