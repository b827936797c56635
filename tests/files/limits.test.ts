import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseMarkdown } from "../../src/files/front-matter.js";
import { parseCommentedJson, parseJson } from "../../src/files/json.js";
import { parseYaml } from "../../src/files/yaml.js";
import { loadSet } from "../../src/index.js";
import { parseFrontmatter } from "../../src/providers/okf/bundle/document.js";
import { readHostConfig } from "../../src/sources/host-config.js";
import { folder } from "../support/folder.js";

const nested = (open, close, depth) => `${open.repeat(depth)}1${close.repeat(depth)}`;
const config = (name) => (text) => readHostConfig(name, folder({ [name]: text }));
const yaml = (text) => parseYaml(text, "f").value;
const json = (text) => parseJson(text, "f");

describe("nesting", () => {
  const deep = nested("[", "]", 100_000);

  it.each([
    ["YAML lists", yaml, `a: 1\nb: ${deep}`],
    ["YAML mappings", yaml, `#\n${nested("{a: ", "}", 100_000)}`],
    ["YAML dashes", yaml, `#\n${nested("- ", "", 100_000)}`],
    ["front matter", (text) => parseMarkdown(text, "f"), `---\na: ${deep}\n---\n`],
    ["OKF front matter", parseFrontmatter, `a: 1\nb: ${deep}`],
    ["JSON", json, `\n${deep}`],
    ["JSON that is never closed", json, `\n${"[".repeat(100_000)}`],
    ["JSON with comments", (text) => parseCommentedJson(text, "f"), `// a\n${deep}`],
    ["a host's JSON", config("mcp.json"), `{"mcpServers":\n${deep}}`],
    ["a host's TOML", config("config.toml"), `a = 1\nb = ${deep}`],
  ])("of %s names the limit and the line", (_name, read, text) => {
    expect(() => read(text)).toThrow(/2: this is nested deeper than the limit of 500 levels/);
  });

  it.each([yaml, json])("up to the limit is read", (read) => {
    for (const text of [nested("[", "]", 500), nested('{"a": ', "}", 500)])
      expect(JSON.stringify(read(text))).toBe(text.replaceAll(" ", ""));
    expect(() => read(nested("[", "]", 501))).toThrow("the limit of 500");
  });
});

describe("what is given twice", () => {
  it.each([
    ["JSON", json, '[{"a": {"a": 1},\n"\\u0061": 2}]'],
    ["a host's JSON", config("mcp.json"), '{"mcpServers": {"a": {"command": "x"},\n"a": {"command": "y"}}}'],
    ["YAML", yaml, "a: 1\na: 2"],
    ["YAML, as a number and as text", yaml, '1: a\n"1": b'],
  ])("is refused in %s", (_name, read, text) => {
    expect(() => read(text)).toThrow(/:2: .*given twice/);
  });

  it("is not a key of two objects, a comment's key, or a merge", () => {
    expect(json('[{"a": {"a": 1}, "//": 1, "//": 2}, {"a": 2}]')).toMatchObject([{ a: { a: 1 } }, { a: 2 }]);
    expect(yaml("- &a {x: 1}\n- &b {y: 2}\n- {<<: *a, <<: *b}")[2]).toEqual({ x: 1, y: 2 });
  });

  it("is refused as a second YAML document", () => {
    expect(() => yaml("a: 1\n---\nb: 2")).toThrow("f:2: a second YAML document");
  });

  it.runIf(process.platform === "linux").each([
    ["a.md", "a.MD"],
    ["_set.md", "_SET.md"],
    ["a%2Db.md", "a-b.md"],
  ])("is refused as %s and %s in a set", (one, other) => {
    const root = folder({ [`s/${one}`]: "One", [`s/${other}`]: "Other" });
    expect(() => loadSet({ descriptions: join(root, "s") })).toThrow("words the same thing");
  });
});
