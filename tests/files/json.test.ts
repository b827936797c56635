import fc from "fast-check";
import { expect, it } from "vitest";
import { entryLines, parseCommentedJson, parseJson } from "../../src/files/json.js";
import { parseYaml } from "../../src/files/yaml.js";

const values = fc.array(fc.jsonValue({ maxDepth: 3 }), { minLength: 1 });
const pretty = (value) => JSON.stringify(value, null, 1);

it("names the line of a stray character, wherever it stands", () => {
  fc.assert(
    fc.property(values, fc.nat(), (value, where) => {
      const lines = pretty(value).split("\n");
      const at = where % lines.length;
      const broken = lines.with(at, `@ ${lines[at]}`).join("\n");
      expect(() => parseJson(broken, "f.json", 10)).toThrow(`f.json:${10 + at}: not valid JSON`);
    }),
  );
});

it("knows where each entry of a list begins", () => {
  fc.assert(
    fc.property(values, (list) => {
      const texts = list.map(pretty);
      const starts = texts.map((_text, at) => 3 + texts.slice(0, at).flatMap((text) => text.split("\n")).length);
      const text = `{ "other": [[1], 2],\n"list": [\n${texts.join(",\n")}] }`;
      expect([...entryLines(text, ["list"]).values()]).toEqual(starts);
    }),
  );
});

it.each([
  [" ", /f:1: this is empty/],
  ["[\n1,\n]", /f:3: .*remove the comma/],
  ["[\n// why\n1]", /f:2: .*Remove the comment/],
  ['"C:\\work"', /f:1: .*each backslash twice/],
  ["[".repeat(100_000), /nested deeper than the limit of 500/],
])("gives the remedy for broken JSON (%#)", (text, message) => {
  expect(() => parseJson(text, "f")).toThrow(message);
});

it("takes comments and trailing commas only when asked, and no other fault", () => {
  expect(parseCommentedJson('{ /* a */ "b": [1,], }', "f")).toEqual({ b: [1] });
  expect(() => parseCommentedJson('{\n"a": 1\n"b": 2 }', "f")).toThrow("f:3: not valid JSON");
});

it("reads a YAML anchor that is used often, and refuses anchors that multiply", () => {
  expect(parseYaml(`- &a [x]\n${"- *a\n".repeat(500)}`, "f").value).toEqual(Array(501).fill(["x"]));
  const levels = Array.from({ length: 9 }, (_, at) => `- &n${at + 1} [${Array(9).fill(`*n${at}`)}]`);
  expect(() => parseYaml(`- &n0 [x]\n${levels.join("\n")}`, "f")).toThrow("repeated more than 10000 times");
});
