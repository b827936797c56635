import { afterAll, describe, expect, it } from "vitest";
import { scoreRanking } from "../../../src/bench/trial.js";
import { findSchemaFault } from "../../../src/catalog/validate.js";
import { MAX_ARGUMENT_TOKENS } from "../../../src/judges/judge.js";
import { chooseForms } from "../../../src/judges/local/forms.js";
import { openLocalJudge } from "../../../src/judges/local/judge.js";
import { loadModel } from "../../../src/models/local/llama.js";
import { readLanguage } from "../../../src/models/local/model.js";
import { resolveModel } from "../../../src/models/store/resolve.js";

const file = await resolveModel("tiny", {});
const judge = await openLocalJudge("tiny", file);
afterAll(() => judge.close());

const tool = (name, description, properties = {}, required = Object.keys(properties)) => ({
  name,
  description,
  inputSchema: { type: "object", properties, required },
});
const TOOLS = [
  tool("search", "Search the web."),
  tool("search_code", "Search source code."),
  tool("search_code_history", "Search old commits."),
  tool("weather_now", "Report the weather."),
  tool("weather_week", "Forecast the week."),
];
const ask = (content, tools = TOOLS, view = "compact") => ({
  offer: { view, tools },
  messages: [{ role: "user", content }],
});
const rank = (question, signal?) => judge.rank(question, { depth: 5, signal });

/** Constrained decoding the plain way: no trie, no reused prefix, no bias, and the whole softmax at every step. */
async function fromScratch(question) {
  const model = await loadModel(file.path);
  const form = chooseForms(readLanguage(model).template)[question.offer.view];
  const opening = form.render(question, true) + form.beforeName;
  const texts = question.offer.tools.map(({ name }) => model.tokenize(opening + name + form.afterName, true));
  const sequence = (await model.createContext({ contextSize: 512, flashAttention: false })).getSequence();
  const probabilities = [];
  for (const tokens of texts) {
    const choices = tokens.map((_, at) => {
      const alike = texts.filter((other) => String(other.slice(0, at)) === String(tokens.slice(0, at)));
      return [...new Set(alike.map((other) => other[at]))];
    });
    await sequence.clearHistory();
    const output = await sequence.controlledEvaluate(
      tokens.map((token, at) => [token, { generateNext: { probabilities: choices[at + 1]?.length > 1 } }]),
    );
    const steps = choices.map((allowed, at) => {
      const next = output[at - 1]?.next.probabilities;
      return next ? next.get(tokens[at]) / allowed.reduce((sum, token) => sum + next.get(token), 0) : 1;
    });
    probabilities.push(steps.reduce((product, step) => product * step));
  }
  await model.dispose();
  return probabilities;
}

describe("ranking", () => {
  it("knows the model and counts tokens without evaluating any", async () => {
    expect(await judge.facts()).toEqual({ defaultView: "compact", contextTokens: 8191 });
    expect(await judge.cost.countTokens("Search the web.")).toBe(4);
    expect(await judge.cost.promptTokens(ask("Hi", TOOLS, "full"))).toBeGreaterThan(
      await judge.cost.promptTokens(ask("Hi")),
    );
    expect(judge.cost.tokensEvaluated()).toBe(0);
  });

  it.each([
    ["compact", TOOLS],
    ["full", TOOLS.slice(0, 2)],
  ])("agrees with a plain evaluation in the %s view, for names that begin one another", async (view, tools) => {
    await rank(ask("Will it rain on Friday?", tools, view));
    const question = ask("Find where the function was written.", tools, view);
    const { probabilities } = await rank(question);
    const plain = await fromScratch(question);
    for (const [index, probability] of plain.entries()) expect(probabilities[index] / probability).toBeCloseTo(1, 3);
    expect(probabilities.reduce((sum, each) => sum + each)).toBeCloseTo(1, 9);
  });

  it("gives the very same numbers whatever came before, even a larger context or an abort", async () => {
    const questions = [
      ask("Will it rain?"),
      ask("Will it rain on Friday?"),
      ask("Who changed this?", TOOLS.toReversed()),
    ];
    const first = [];
    for (const question of questions) first.push(await rank(question));
    await expect(rank(ask("word ".repeat(1500)), AbortSignal.timeout(100))).rejects.toThrow();
    const again = [];
    for (const question of questions.toReversed()) again.unshift(await rank(question));
    expect(again).toEqual(first);
    expect(await Promise.all(questions.map((question) => rank(question)))).toEqual(first);
  });

  it("gives the very same numbers with any number of threads", async () => {
    const rankings = [];
    for (const threads of [2, 1]) {
      const other = await openLocalJudge("tiny", file, { threads });
      rankings.push(await other.rank(ask("Will it rain?"), { depth: 5 }));
      await other.close();
    }
    expect(rankings[1]).toEqual(rankings[0]);
  });

  it("gives a trial the same rank, choice and probability from the head alone, and reads less for it", async () => {
    const names = TOOLS.map(({ name }) => name);
    // The branch of the searches is read with the root, so only that of the weather can be spared.
    const question = ask("Search source code.");
    await rank(question);
    const passesOf = async (options) => {
      const { passes } = judge.work();
      return { ranking: await judge.rank(question, options), passes: judge.work().passes - passes };
    };
    const whole = await passesOf({ depth: 5 });
    const passes = [];
    for (const name of names) {
      const head = await passesOf({ depth: 1, until: [name] });
      const [all, own] = [whole, head].map(({ ranking }) => scoreRanking(names, ranking, [name]));
      expect(own).toMatchObject({
        rank: all.rank,
        chosen: all.chosen,
        probability: all.probability,
      });
      expect(all.ranked).toEqual(expect.arrayContaining(own.ranked));
      passes.push(head.passes);
    }
    expect(Math.min(...passes)).toBeLessThan(whole.passes);
  });

  it("evaluates a tool list once", async () => {
    await rank(ask("One request."));
    const before = judge.work();
    await rank(ask("Another request."));
    expect(judge.work().tokens - before.tokens).toBeLessThan(25);
    expect(judge.work().passes - before.passes).toBe(2);
  });

  it("follows descriptions where names say nothing", async () => {
    const texts = ["Report the weather in a city.", "Play a song from the music library."];
    const chanceOfAlpha = async (descriptions) => {
      const tools = descriptions.map((description, index) => tool(["alpha", "omega"][index], description));
      return (await rank(ask("Report the weather in Oslo.", tools))).probabilities[0];
    };
    // A ratio, because this model favours the last place whatever stands there.
    expect((await chanceOfAlpha(texts)) / (await chanceOfAlpha(texts.toReversed()))).toBeGreaterThan(2);
  });

  it("refuses a prompt beyond the context instead of cutting it", async () => {
    await expect(rank(ask("word ".repeat(9000)))).rejects.toThrow(/needs 9\d{3} tokens.*holds 8191/);
  });
});

describe("writing calls", () => {
  const weather = tool(
    "weather",
    "Report the weather.",
    { city: { type: "string" }, days: { type: "integer", minimum: 1, maximum: 5 } },
    ["city"],
  );
  const question = ask("What is the weather in Oslo?", [tool("play", "Play a song."), weather], "full");

  it("picks a tool and writes its arguments, the same whatever came before", async () => {
    const move = await judge.calls.move(question, { mayStop: false });
    expect(move.call).toMatchObject({ name: "weather", arguments: { city: "Oslo" } });
    expect(JSON.parse(move.call.argumentsText)).toEqual(move.call.arguments);
    await rank(ask("Something else."));
    expect(await judge.calls.move(question, { mayStop: false })).toEqual(move);
  });

  it("samples by its seed", async () => {
    const note = ask(
      "Write a note.",
      [tool("note", "Saves a note.", { text: { type: "string", maxLength: 24 } })],
      "full",
    );
    const sample = async (seed) =>
      (await judge.calls.move(note, { mayStop: false, sampling: { temperature: 1.5, seed } })).call.argumentsText;
    const [first, other, again] = [await sample(1), await sample(2), await sample(1)];
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });

  it("closes a call that would ramble past the limit", async () => {
    const rambling = tool("note", "Saves.", {
      a: { type: "string" },
      b: { type: "array", items: { type: "string" }, minItems: 3 },
      c: { type: "integer" },
    });
    const { call, replyTokens } = await judge.calls.move(ask("Write.", [rambling], "full"), {
      mayStop: false,
      sampling: { temperature: 4, seed: 3 },
    });
    expect(await findSchemaFault(rambling.inputSchema, call.arguments)).toBeUndefined();
    expect(replyTokens).toBeGreaterThan(MAX_ARGUMENT_TOKENS / 2);
  });

  it("stops after a result only when it may", async () => {
    const answered = {
      ...question,
      exchanges: [{ name: "weather", arguments: { city: "Oslo" }, result: "Sunny, 21 degrees." }],
    };
    expect((await judge.calls.move(answered, { mayStop: true })).call).toMatchObject({ name: "weather" });
    // Left to itself this model always calls again. Heat makes it begin with some other token.
    const sampling = { temperature: 4, seed: 1 };
    expect((await judge.calls.move(answered, { mayStop: true, sampling })).call).toBeUndefined();
    const bare = { ...answered, offer: { view: "full", tools: [tool("play", "Play a song.")] } };
    expect((await judge.calls.move(bare, { mayStop: false, sampling })).call).toMatchObject({ name: "play" });
  });
});

describe("in the full view", () => {
  it("is asked again after a look around, and says whether it would call at all", async () => {
    const question = ask("What is the weather now?", TOOLS, "full");
    const plain = await rank(question);
    const top = TOOLS[plain.scores.indexOf(Math.max(...plain.scores))].name;
    const looked = await judge.rank(question, { depth: 5, before: [top] });
    expect(looked.conduct.looks).toEqual([top]);
    expect(looked.scores).not.toEqual(plain.scores);

    const { conduct } = await judge.rank(question, { depth: 5, mayStop: true });
    expect(conduct.noCall).toBe((await judge.calls.move(question, { mayStop: true })).call === undefined);
    expect((await judge.rank(ask("Hello"), { depth: 5, mayStop: true })).conduct).toBeUndefined();
  });
});
