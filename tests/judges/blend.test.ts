import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { createSurface, defineProvider, defineTool, openCatalog } from "../../src/index.js";
import { blendJudge } from "../../src/judges/blend.js";
import { NONE_TOOL, withDefaults } from "../../src/judges/judge.js";
import { searchJudge } from "../../src/judges/search.js";
import { summarize } from "../../src/score/summarize.js";
import { evaluate } from "../../src/suite/in-memory.js";
import { byName, movesOf, questionOf, scriptedEmbedder, toolOf, topOf } from "../support/scripted-judge.js";

/** The scripted model knows that these requests mean these words, and search does not. */
const MEANS = { crimson: "red", azure: "blue", emerald: "green" };
const TOOLS = [toolOf("aa", "paint red"), toolOf("bb", "paint blue"), toolOf("cc", "paint green")];
const lengthOf = ({ offer, messages, exchanges = [] }) =>
  10 * offer.tools.length + messages.at(-1).content.length + (exchanges[0]?.result.length ?? 0);

function open({ liking = (_tool, _at) => 0, contextTokens = 10_000 } = {}) {
  const asked = [];
  const model = withDefaults({
    name: "scripted",
    facts: async () => ({ defaultView: "compact", contextTokens }),
    cost: { price: "unknown", promptTokens: async (question) => lengthOf(question) },
    calls: {
      async move(question, options) {
        if (lengthOf(question) > contextTokens) throw new Error("too long");
        asked.push(question);
        return movesOf(["bb", {}], ["bb", {}])(question, options);
      },
    },
    async rank(question) {
      if (question.messages.at(-1).content.includes("broken")) throw new Error("broke");
      if (lengthOf(question) > contextTokens) throw new Error("too long");
      asked.push(question);
      const meant = MEANS[question.messages.at(-1).content.split(" ").at(-1)];
      const logits = question.offer.tools.map((tool, at) => 3 * tool.description.includes(meant) + liking(tool, at));
      const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit), 0));
      const scores = logits.map((logit) => logit - total);
      return { scores, probabilities: scores.map(Math.exp) };
    },
  });
  const judge = blendJudge("blend", searchJudge("search", scriptedEmbedder().embedder), model);
  return { judge, asked, rank: (...args) => judge.rank(questionOf(...args), { depth: 1 }) };
}

const many = (count) => Array.from({ length: count }, (_, index) => toolOf(`filler${index}`, `knits scarf ${index}`));

describe("blend", () => {
  it("takes out any liking for a name or a position", async () => {
    const likings = fc.array(fc.double({ min: -20, max: 20, noNaN: true }), { minLength: 6, maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(likings, async (amounts) => {
        const { rank } = open({ liking: (tool, at) => amounts[TOOLS.indexOf(tool)] + amounts[3 + at] });
        const tops = [];
        for (const word of Object.keys(MEANS)) tops.push(topOf(TOOLS, await rank(TOOLS, `paint ${word}`)));
        expect(tops).toEqual(["aa", "bb", "cc"]);
      }),
    );
  });

  it("gives a case the same answer alone as among any others", async () => {
    const tools = [...TOOLS, ...many(30), NONE_TOOL];
    const prompts = ["paint crimson", "paint azure", "knits", "the weather", "", `${"so ".repeat(30)}paint emerald`];
    const options = { liking: (_tool, at) => -at, contextTokens: 200 };
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray(prompts, { minLength: 1 }), async (some) => {
        const { offer } = questionOf(tools, "");
        const questions = some.map((prompt) => ({ ...questionOf(tools, prompt), offer }));
        const [together] = await open(options).judge.batches.rankAll(questions, { depth: 1 });
        expect(together).toEqual(await open(options).rank(tools, some[0]));
      }),
      { numRuns: 30 },
    );
  });

  it("answers an order and its reverse alike, and so runs each pair once", async () => {
    const { rank, judge } = open({ liking: (_tool, at) => at * at });
    const reversed = TOOLS.toReversed();
    expect(byName(reversed, await rank(reversed, "paint azure"))).toEqual(
      byName(TOOLS, await rank(TOOLS, "paint azure")),
    );
    const cases = [{ prompt: "paint azure", expected: "bb" }];
    const run = await evaluate({ surfaces: [{ name: "a", tools: TOOLS }], cases, judge, settings: { orders: 4 } });
    expect(run.trials.map(({ order }) => order)).toEqual([0, 1]);
  });

  it("reads a surface larger than the model's context in pages, each once in each direction", async () => {
    const tools = [...many(60), ...TOOLS];
    const { judge, asked } = open({ contextTokens: 80 });
    const { offer } = questionOf(tools, "");
    const questions = Object.keys(MEANS).map((word) => ({ ...questionOf(tools, `paint ${word}`), offer }));
    const rankings = await judge.batches.rankAll(questions, { depth: 1 });
    expect(rankings.map((ranking) => topOf(tools, ranking))).toEqual(["aa", "bb", "cc"]);
    const lists = asked.map((question) => question.offer.tools.map(({ name }) => name).join());
    expect(lists.filter((list, at) => list !== lists[at - 1])).toEqual([...new Set(lists)]);
  });

  it("leaves to search a request that fits no tool, or that has one clear answer", async () => {
    const { rank, asked } = open();
    const tools = [...TOOLS, toolOf("dd", "knits a scarf"), NONE_TOOL];
    expect(topOf(tools, await rank(tools, "the weather"))).toBe("none");
    expect(topOf(tools, await rank(tools, "knits a scarf"))).toBe("dd");
    expect(asked).toEqual([]);
  });

  it("fails only the trial whose request is too long or breaks the model, and says why", async () => {
    const cases = [`${"so ".repeat(40)}paint azure`, "paint broken", "paint azure"].map((prompt) => ({
      prompt,
      expected: "bb",
    }));
    const { judge } = open({ contextTokens: 80 });
    const { trials } = await evaluate({
      surfaces: [{ name: "a", tools: TOOLS }],
      cases,
      judge,
      settings: { orders: 2 },
    });
    expect(trials.map(({ error, rank }) => error ?? rank)).toEqual([
      expect.stringMatching(/too long for scripted/),
      "broke",
      1,
    ]);
  });

  it("writes calls with as many of the likeliest tools as fit, and cuts results that would not", async () => {
    const tool = (definition) =>
      defineTool({ ...definition, annotations: { readOnlyHint: true } }, () => "x".repeat(5000));
    const catalog = await openCatalog([defineProvider({ name: "p", tools: [...many(40), ...TOOLS].map(tool) })]);
    const { judge, asked } = open({ contextTokens: 600 });
    const surfaces = [{ name: "a", surface: await createSurface(catalog) }];
    const cases = [{ prompt: "paint blue", relevant: ["x"] }];
    const { episodes, record } = await evaluate({ surfaces, cases, judge, settings: { orders: 2, steps: 2 } });
    expect(episodes[0].calls).toHaveLength(2);
    expect(asked.map(({ offer }) => offer.tools.length)).toEqual([21, 10]);
    expect(asked[1].offer.tools.map(({ name }) => name)).toContain("bb");
    expect(record.models[0].method).toMatch(/only one order of each pair/);
  });

  it("shows a tool that takes others' requests", async () => {
    const cases = Object.keys(MEANS).flatMap((word, at) =>
      ["now", "today", "here", "please"].map((more) => ({ prompt: `${more} paint ${word}`, expected: TOOLS[at].name })),
    );
    const greedy = TOOLS.with(0, toolOf("aa", "paint red blue green crimson azure emerald"));
    const surfaces = [
      { name: "fair", tools: TOOLS },
      { name: "greedy", tools: greedy },
    ];
    const { arms, comparisons } = summarize(await evaluate({ surfaces, cases, judge: open().judge }));
    expect(comparisons[0]).toMatchObject({ metric: "recall@1", verdict: "worse" });
    expect(arms[1].confusions.map(({ chosen }) => chosen)).toEqual(["aa", "aa"]);
  });
});
