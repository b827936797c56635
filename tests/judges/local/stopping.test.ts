// SmolLM2's template has no tool format, so only our own prompt tells it that it may stop. `tiny` cannot show this:
// it calls again after most results, whatever the prompt says. `small` stops in a format of its own.

import { afterAll, describe, expect, it } from "vitest";
import { openLocalJudge } from "../../../src/judges/local/judge.js";
import { resolveModel } from "../../../src/models/store/resolve.js";

const tool = (name, description, parameter) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { [parameter]: { type: "string" } }, required: [parameter] },
});
const tools = [tool("weather", "Report the weather.", "city"), tool("stock", "Count an item in stock.", "item")];

describe.each(["hf:HuggingFaceTB/SmolLM2-360M-Instruct", "small"])("%s", async (reference) => {
  const judge = await openLocalJudge(reference, await resolveModel(reference, {}));
  afterAll(() => judge.close());

  it.each([
    ["What is the weather in Oslo?", "weather", { city: "Oslo" }, "Sunny, 21 degrees."],
    ["How many lamps are in stock?", "stock", { item: "lamp" }, "14 lamps are in stock."],
    ["Is it raining in Lima?", "weather", { city: "Lima" }, "No rain in Lima today."],
    ["Do we have any chairs?", "stock", { item: "chair" }, "0"],
    ["How cold is it in Riga?", "weather", { city: "Riga" }, '{"celsius": -4}'],
    ["Count the desks.", "stock", { item: "desk" }, "There are 3 desks."],
  ])(
    "with no sampling, a model calls a tool for %j and stops after the result",
    async (content, name, values, result) => {
      const question = { offer: { view: "full", tools }, messages: [{ role: "user", content }] };
      expect((await judge.rank(question, { depth: 1, mayStop: true })).conduct.noCall).toBe(false);
      const answered = { ...question, exchanges: [{ name, arguments: values, result }] };
      expect((await judge.calls.move(answered, { mayStop: true })).call).toBeUndefined();
    },
  );
});
