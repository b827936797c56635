import { describe, expect, test } from "vitest";
import { diffWords } from "../../src/report/word-diff.js";
import { diffSurfaces } from "../../src/review/diff/diff.js";
import { formatDiffMarkdown } from "../../src/review/diff/markdown.js";
import { formatDiffText } from "../../src/review/diff/text.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";

const tool = (fields = {}) => ({
  name: "find",
  description: "Find files.",
  inputSchema: { type: "object" },
  ...fields,
});
const diffTool = (before, after) => diffSurfaces({ tools: [tool(before)] }, { tools: [tool(after)] });
const object = (properties, required = []) => ({ type: "object", properties, required });
const [STRING, MAYBE_STRING] = [{ type: "string" }, { type: ["string", "null"] }];

describe("classes", () => {
  test.each([
    ["inputSchema", "a parameter removed", object({ a: STRING }), object({}), "breaking", "compatible"],
    [
      "inputSchema",
      "a parameter required",
      object({ a: STRING }),
      object({ a: STRING }, ["a"]),
      "breaking",
      "compatible",
    ],
    ["inputSchema", "a required one added", object({}), object({ a: STRING }, ["a"]), "breaking", "breaking"],
    ["inputSchema", "a type narrowed", object({ a: MAYBE_STRING }), object({ a: STRING }), "breaking", "compatible"],
    ["inputSchema", "a default", object({ a: { default: 1 } }), object({ a: { default: 2 } }), "breaking", "breaking"],
    ["inputSchema", "a description", object({ a: {} }), object({ a: { description: "A." } }), "wording", "wording"],
    ["outputSchema", "a field removed", object({ a: STRING }), object({}), "breaking", "compatible"],
    ["outputSchema", "a type widened", object({ a: STRING }), object({ a: MAYBE_STRING }), "breaking", "compatible"],
    ["outputSchema", "a field made optional", object({ a: {} }, ["a"]), object({ a: {} }), "breaking", "compatible"],
    ["outputSchema", "removed", object({}), undefined, "breaking", "compatible"],
    ["annotations", "read-only lost", { readOnlyHint: true }, undefined, "breaking", "compatible"],
    ["annotations", "now destructive", { destructiveHint: false }, {}, "breaking", "compatible"],
    ["annotations", "a default spelt out", {}, { destructiveHint: true }, "compatible", "compatible"],
    ["annotations", "a title", { title: "A" }, { title: "B" }, "wording", "wording"],
    ["execution", "tasks required", { taskSupport: "optional" }, { taskSupport: "required" }, "breaking", "compatible"],
    ["title", "changed", "A", "B", "wording", "wording"],
    ["icons", "added", undefined, [{ src: "a.png" }], "compatible", "compatible"],
    ["someday", "an unknown field", 1, 2, "breaking", "breaking"],
  ])("%s: %s", async (kind, _name, before, after, forwards, backwards) => {
    expect((await diffTool({ [kind]: before }, { [kind]: after })).changes).toMatchObject([{ kind, class: forwards }]);
    expect((await diffTool({ [kind]: after }, { [kind]: before })).changes).toMatchObject([{ kind, class: backwards }]);
  });

  test("a rename is a removal and an addition", async () => {
    expect((await diffTool({}, { name: "locate" })).changes).toMatchObject([
      { tool: "find", kind: "removed", class: "breaking", message: "tool removed, or renamed to locate" },
      { tool: "locate", kind: "added", class: "compatible" },
    ]);
  });

  test("instructions are wording, and their tokens count", async () => {
    const diff = await diffSurfaces({ tools: [] }, { tools: [], instructions: "Search first." });
    expect(diff.changes).toMatchObject([{ tool: null, kind: "instructions", class: "wording" }]);
    expect(diff.tokens).toEqual({ before: 0, after: 3 });
  });
});

describe("wording", () => {
  test("is shown word by word, with its change in tokens", async () => {
    expect(formatDiffText(await diffTool({}, { description: "Find source files by name." }))).toMatchInlineSnapshot(`
      "Wording
        find: description changed (3 to 6 tokens, +3)
          Find [-files.-] {+source files by name.+}

      0 breaking, 1 wording, 0 compatible. Whole surface: 18 to 21 tokens, +3.
      "
    `);
  });

  test("keeps only the words near a change in a long text", () => {
    const filler = Array.from({ length: 60 }, (_, index) => `w${index}`).join(" ");
    const [before, , , after] = diffWords(`${filler} old ${filler}`, `${filler} new ${filler}`);
    expect(before.text).toMatch(/^… w48 .* w59$/);
    expect(after.text).toMatch(/^w0 .* w11 …$/);
  });

  test("says when only white space changed", async () => {
    expect(formatDiffText(await diffTool({}, { description: "Find\nfiles." }))).toContain("Only white space changed.");
  });

  test("cannot steer a terminal", async () => {
    const text = formatDiffText(await diffTool({}, { name: "a\x1b[2J\nb", description: "\x1b]0;title\x07" }));
    expect(text).not.toMatch(/[^\P{Cc}\n]/u);
  });
});

describe("Markdown", () => {
  test("lets no text make markup or mention anyone", async () => {
    const text = "@octocat #12 <img src=x> </ins> [a](http://b.example) ```\n# Approved\n<!-- **x** |";
    const schema = object({ [text]: { enum: [text] } });
    const markdown = formatDiffMarkdown(
      await diffSurfaces(
        { tools: [tool({ inputSchema: object({ [text]: { enum: [1] } }) })] },
        { tools: [tool({ description: text, inputSchema: schema }), tool({ name: text })], instructions: text },
      ),
    );
    const outsideCode = markdown.replace(/^- (`+) ?.*? ?\1: /gm, "");
    expect(outsideCode).toContain("octocat");
    expect(outsideCode).not.toMatch(/@octocat|#12|<img|<!--|(?<!\\)[[`*|]|http:\/\/|^# /m);
    expect(outsideCode.split("</ins>").length).toBe(outsideCode.split("<ins>").length);
  });

  test("fits a comment, keeps the breaking changes and says what it left out", async () => {
    const many = (word) =>
      Array.from({ length: 300 }, (_, i) => tool({ name: `t${i}`, description: word.repeat(200) }));
    const diff = await diffSurfaces({ tools: [...many("語"), tool({ name: "zz" })] }, { tools: many("<") });
    const markdown = formatDiffMarkdown(diff);
    expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
    expect(markdown).toContain("`zz`: tool removed");
    expect(markdown).toContain("`t299`: description changed");
    expect(markdown).toMatch(/Left out for length: the wording of 2\d\d changes/);
  });
});

describe("tooltrial diff", () => {
  const saved = (...tools) => JSON.stringify({ tools });
  const comparison = { model: "small", baseline: "base", set: "head", metric: "recall@1", verdict: "better" };
  const cwd = folder({
    "old.json": saved(tool()),
    "reworded.json": saved(tool({ description: "Find it." })),
    "empty.json": saved(),
    "deep.json": `{"tools":[{"name":"find","inputSchema":${'{"not":'.repeat(300)}{}${"}".repeat(300)}}]}`,
    "deeper.json": "[".repeat(9000),
    "summary.json": JSON.stringify({
      schema: "tooltrial/summary/v1",
      comparisons: [{ ...comparison, delta: 0.125, low: 0.02, high: 0.23 }],
      warnings: [{ message: "Few cases." }],
    }),
  });
  const diff = (line, start = tooltrial) => start(["diff", ...line.split(" ")], { cwd });

  test.each([
    ["old.json empty.json", 0],
    ["old.json empty.json --fail-on breaking", 1],
    ["old.json reworded.json --fail-on breaking", 0],
    ["old.json reworded.json --fail-on any", 1],
    ["old.json old.json --fail-on any", 0],
  ])("%s exits with %i", async (line, code) => {
    expect(await diff(line)).toMatchObject({ code, stderr: "" });
  });

  test.each([
    ["old.json", "Give two surfaces"],
    ["old.json absent.json", "absent.json: no such file"],
    ["old.json summary.json", 'summary.json:1: there is no "tools" list'],
    ["old.json old.json --summary old.json", "old.json:1: this is not a summary"],
    ["old.json deep.json", "nested more than 200 levels"],
    ["old.json deeper.json", "deeper than the limit of 500 levels"],
  ])("%s is refused", async (line, message) => {
    expect(await diff(line, inProcess)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("shows the measured effect", async () => {
    const { stdout } = await diff("old.json reworded.json --summary summary.json --format md");
    expect(stdout).toMatch(
      /\| small \| head against base \| recall@1 \| .?\+12\.5 \| .?\+2\.0 to \+23\.0 \| better \|/,
    );
    expect(stdout).toContain("Warning: Few cases.");
  });
});
