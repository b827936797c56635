import { expect, test } from "vitest";
import { bm25Judge } from "../../src/judges/bm25.js";
import { NONE_TOOL } from "../../src/judges/judge.js";

const weather = {
  name: "weather",
  description: "Tells the forecast.",
  inputSchema: {
    type: "object",
    properties: { days: { type: "integer" }, city: { type: "string", description: "A town such as Oslo" } },
    required: ["days", "city"],
  },
};
const mail = { name: "send_mail", description: "Delivers a letter.", inputSchema: { type: "object" } };

const question = (content, view = "compact", tools = [mail, weather, NONE_TOOL]): never =>
  ({ offer: { view, tools }, messages: [{ role: "user", content }] }) as never;
const rank = async (...args: Parameters<typeof question>) =>
  (await bm25Judge().rank(question(...args), { depth: 3 })).probabilities;

test("reads only what the view shows", async () => {
  expect(await rank("forecasts", "compact")).toEqual([0, 1, 0]);
  expect(await rank("forecasts", "names")).toEqual([0, 0, 1]);
  expect(await rank("Oslo", "compact")).toEqual([0, 0, 1]);
  expect(await rank("Oslo", "full")).toEqual([0, 1, 0]);
});

test("never matches the wording of none", async () => {
  expect(await rank("anything else, a request, a letter")).toEqual([1, 0, 0]);
});

test("ties every tool when no word is shared and none is not offered", async () => {
  expect(await rank("hello", "compact", [mail, weather])).toEqual([0.5, 0.5]);
});

test("calls its top tool once, with the prompt as the first required string", async () => {
  const judge = bm25Judge();
  const asked = question("the forecast");
  expect((await judge.calls.move(asked, { mayStop: false })).call).toMatchObject({
    name: "weather",
    arguments: { city: "the forecast" },
  });
  const exchanges = [{ name: "weather", arguments: {}, result: "Sunny" }];
  expect(
    (await judge.calls.move({ ...(asked as object), exchanges } as never, { mayStop: true })).call,
  ).toBeUndefined();
});
