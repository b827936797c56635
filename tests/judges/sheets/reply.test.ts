import fc from "fast-check";
import { expect, it } from "vitest";
import { chooseTopic } from "../../../src/judges/sheets/choose.js";
import { readReply } from "../../../src/judges/sheets/reply.js";
import { askingOf, deal } from "../../../src/judges/sheets/sheet.js";
import { parseSheet } from "../../support/sheets.js";

const KEY = {
  choices: ["find", "count", "none"],
  requests: [
    { id: "100001", asked: "a" },
    { id: "100002", asked: "b" },
  ],
};
const [MODEL, A, B] = [{ model: "m" }, { id: "100001", tool: "find" }, { id: "100002", tool: "count" }];
const lines = (...values) => values.map((each) => (typeof each === "string" ? each : JSON.stringify(each))).join("\n");
const toolsIn = ({ answers }) => Object.fromEntries([...answers].map(([asked, { tool }]) => [asked, tool]));

it.each([
  ["lines of JSON", lines(MODEL, A, B)],
  ["a list", JSON.stringify([MODEL, A, B], null, 2)],
  ["objects over several lines", [MODEL, A, B].map((each) => JSON.stringify(each, null, 2)).join("\n")],
  ["ids as numbers", lines(MODEL, { ...A, id: 100001 }, { ...B, id: 100002 })],
  ["another order, with blank lines", lines(B, "", A, MODEL, "")],
])("reads %s with no fault", (_form, text) => {
  const reply = readReply(text, KEY);
  expect([reply.model, toolsIn(reply), reply.faults]).toEqual(["m", { a: "find", b: "count" }, []]);
});

it.each([
  [
    lines("Sure {here} it is:", "```jsonl", MODEL, A, B, "```"),
    "ab",
    "a fence or other text that is no answer (lines 1, 2 and 6)",
  ],
  [JSON.stringify({ model: "m", answers: [A, B] }), "ab", "other text"],
  [lines(MODEL, A), "a", "no answer to 1 id (100002)"],
  [lines(MODEL, A, '{"id":"100002","tool":"cou'), "a", "(line 3)"],
  [lines(MODEL, '{"id":"100001","tool":"find"', B), "b", "(line 2)"],
  [lines(MODEL, A, B, B), "ab", "the id 100002 again (line 4)"],
  [lines(MODEL, A, B, { ...B, tool: "find" }), "a", "the id 100002 again, with another answer (line 4)"],
  [lines(MODEL, A, { ...B, tool: "tally\u001b" }), "a", 'no such tool as "tally\\u001b" (line 3)'],
  [lines(MODEL, A, { ...B, second: "N/A" }), "ab", '"second" left out, since it names no tool (line 3)'],
  [lines(MODEL, A, { id: "100002" }), "a", 'no "tool" (line 3)'],
  [lines(MODEL, A, B, { id: "7", tool: "find" }), "ab", "an id that is not on the sheet (line 4)"],
])("keeps what is sound of %j, and names the fault", (text, kept, fault) => {
  const reply = readReply(text, KEY);
  expect([...reply.answers.keys()].join("")).toBe(kept);
  expect(reply.faults.join("; ")).toContain(fault);
});

it("takes null and None for no tool, and an empty second for none given", () => {
  const { answers } = readReply(lines({ ...A, tool: null, second: null }, { ...B, tool: "None", second: "" }), KEY);
  expect([...answers.values()]).toEqual([{ tool: "none" }, { tool: "none" }]);
});

it("wants arguments only where they were asked for, and a tool is called", () => {
  const key = { ...KEY, requests: KEY.requests.map((each) => ({ ...each, arguments: true })) };
  expect(toolsIn(readReply(lines(A, { ...B, tool: "none" }), key))).toEqual({ b: "none" });
  expect(readReply(lines({ ...A, arguments: '{"n":1}' }), key).answers.get("a").arguments).toEqual({ n: 1 });
  expect(readReply(lines({ ...A, arguments: { n: 1 } }), KEY).answers.get("a").arguments).toBeUndefined();
});

it("finds every answer among any other lines, and never invents one", () => {
  const noise = fc.array(fc.string({ unit: fc.constantFrom(...'{}[]",:\\` aid') }), { maxLength: 3 });
  fc.assert(
    fc.property(noise, noise, noise, fc.string(), (before, between, after, why) => {
      const reply = readReply(lines(...before, { ...A, why }, ...between, B, ...after), KEY);
      expect(toolsIn(reply)).toEqual({ a: "find", b: "count" });
      expect(readReply(lines(...before, ...between, ...after), KEY).answers.size).toBe(0);
    }),
  );
});

const ask = (offer, prompt, repeat = 0) =>
  askingOf(chooseTopic(offer, 0), { offer, messages: [{ role: "user", content: prompt }], repeat });

it("keeps any text of a tool or a request as data on its own line", () => {
  const text = fc.string({
    unit: fc.constantFrom("```", "\n", "## Requests", '"', "\u2028", "\u001b", "\\", "x", "}"),
  });
  fc.assert(
    fc.property(text, text, text, (description, prompt, instructions) => {
      const tools = [{ name: "t", description, inputSchema: { type: "object" } }];
      const [sheet] = deal([ask({ view: "full", tools, instructions }, prompt)], 0);
      expect(parseSheet(sheet.text)).toEqual({
        tools,
        requests: [{ id: expect.any(String), prompt }],
        instructions: instructions || undefined,
      });
      expect(sheet.text.match(/^## Requests$/gm)).toHaveLength(1);
    }),
  );
});

it("deals each request once for each order, evenly, and alike under every wording", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 450 }), (count) => {
      const prompts = Array.from({ length: count }, (_, at) => `request ${at}`);
      const [one, other] = ["one", "other"].map((description) => {
        const offer = { view: "compact", tools: [{ name: "t", description }] };
        const sheets = deal(
          [0, 1].flatMap((order) => prompts.map((prompt) => ask(offer, prompt, order))),
          0,
        );
        return sheets.map(({ text, key }) => [key.label, parseSheet(text).requests.map(({ prompt }) => prompt)]).sort();
      });
      expect(other).toEqual(one);
      expect(one.flatMap(([, hand]) => hand).sort()).toEqual([...prompts, ...prompts].sort());
      const sizes = one.map(([, hand]) => hand.length);
      expect(Math.max(...sizes)).toBeLessThanOrEqual(Math.min(200, Math.min(...sizes) + 1));
    }),
    { numRuns: 15 },
  );
});

it("finds stored answers by hashes that never change", () => {
  const tools = [{ name: "t", description: "d", inputSchema: { type: "object" } }];
  expect(ask({ view: "full", tools }, "p")).toMatchObject({ shown: "783f8c291dc03df2", asked: "4b3f025124f2" });
});
