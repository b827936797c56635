import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { openCatalog } from "../../src/catalog/catalog.js";
import { defineProvider, defineTool } from "../../src/catalog/define.js";
import { resultText } from "../../src/catalog/results.js";
import { toolFileStem } from "../../src/surface/file-names.js";
import { loadSet } from "../../src/surface/load-set.js";
import { parseSavedSurface } from "../../src/surface/saved.js";
import { formatSnapshot, takeSnapshot } from "../../src/surface/snapshot.js";
import { createSurface, formatProblem } from "../../src/surface/surface.js";
import { folder } from "../support/folder.js";

const caller = { transport: "bridge" } as const;
const inputSchema = {
  type: "object",
  properties: {
    limit: { type: "integer", maximum: 50, description: "How many." },
    filters: { type: "array", items: { type: "object", properties: { field: { type: "string" } } } },
  },
};

async function surfaceOf(files, { set = "a", tools = undefined } = {}) {
  const tool = (name) =>
    defineTool({ name, description: `Own ${name}.`, inputSchema, extra: 1 }, (args) => JSON.stringify(args));
  const provider = defineProvider({ name: "p", instructions: "Own.", tools: ["search", "list"].map(tool) });
  const loaded = loadSet({ descriptions: folder(files), descriptionSet: set });
  return createSurface(await openCatalog([provider]), { set: loaded, tools });
}

const texts = (surface) => Object.fromEntries(surface.definitions().map((tool) => [tool.name, tool.description]));

describe("a set", () => {
  it("gives trimmed bodies, and falls back where a file is missing or blank", async () => {
    expect(texts(await surfaceOf({ "a/search.md": "\n New.\n\n" }))).toEqual({ list: "Own list.", search: "New." });
    const blank = await surfaceOf({ "a/search.md": "---\nnotes: later\n---\n \n", "a/README.md": "Not a tool." });
    expect(texts(blank).search).toBe("Own search.");
    expect(blank.problems()).toEqual([]);
  });

  it("changes only what its front matter names, and applies a default under the new name", async () => {
    const surface = await surfaceOf({
      "a/search.md": `---
name: find
title: Find
parameters:
  limit: { default: 5 }
  filters.field: { description: Which field. }
notes: Secret.
---
New.`,
    });
    const expected = structuredClone(inputSchema);
    expected.properties.limit.default = 5;
    expected.properties.filters.items.properties.field.description = "Which field.";
    expect(surface.definitions()).toEqual([
      { name: "find", title: "Find", description: "New.", inputSchema: expected, extra: 1 },
      { name: "list", description: "Own list.", inputSchema, extra: 1 },
    ]);
    const call = await surface.call("find", {}, { caller });
    expect([call.tool, call.arguments, resultText(call.result)]).toEqual(["search", {}, '{"limit":5}']);
    expect(resultText((await surface.call("find", { limit: 9 }, { caller })).result)).toBe('{"limit":9}');
    expect((await surface.call("search", {}, { caller })).outcome).toBe("error");
  });

  it("inherits text, parameters, instructions and the filter through extends", async () => {
    const surface = await surfaceOf({
      "base/_set.md": "---\ntools: [sea*]\n---\nUse search.",
      "base/search.md": "---\nparameters: { limit: { description: Base. } }\n---\nBase text.",
      "a/_set.md": "---\nextends: base\n---\n",
      "a/search.md": "---\nparameters: { limit: { default: 3 } }\n---\n",
    });
    expect(texts(surface)).toEqual({ search: "Base text." });
    expect(surface.definitions()[0].inputSchema.properties.limit).toMatchObject({ description: "Base.", default: 3 });
    expect(surface.instructions()).toBe("Use search.");
  });

  const saved = "---\ntitle: Naïve\n---\nFirst line.\nSecond – line.\n";
  it.each([
    ["a BOM and CRLF", `\ufeff${saved.replaceAll("\n", "\r\n")}`],
    ["UTF-16", Buffer.from(`\ufeff${saved}`, "utf16le")],
    ["UTF-16 big-endian", Buffer.from(`\ufeff${saved}`, "utf16le").swap16()],
    ["blank lines first and spaces after the fences", `\n\n${saved.replaceAll("---", "--- ")}`],
  ])("reads the same when saved with %s", async (_form, content) => {
    const [, search] = (await surfaceOf({ "a/search.md": content })).definitions();
    expect(search).toMatchObject({ title: "Naïve", description: "First line.\nSecond – line." });
  });

  it.each([
    ["a/serch.md", "New.", /serch\.md:1: no tool is named "serch".*Did you mean "search"/],
    ["a/search.md", "---\nparameters:\n  limt: { default: 1 }\n---\n", /search\.md:3: .*Did you mean "limit"/],
    ["a/search.md", "---\ntitle: T\nparamters: {}\n---\n", /search\.md:3: .*Did you mean "parameters"/],
    ["a/search.md", "---\nparameters:\n  limit: { default: 99 }\n---\n", /search\.md:3: .*at most 50/],
    [
      "a/search.md",
      '---\nparameters:\n  limit: { description: " " }\n---\n',
      /search\.md:3: .*keeps the server's text/,
    ],
    ["a/search.md", '---\ntitle: ""\n---\n', /search\.md:2: "title" is blank/],
    ["a/search.md", "---\noriginal: Older text.\n---\nNew.", /has changed.*Own search/],
  ])("reports what has no effect in %s", async (file, content, problem) => {
    expect((await surfaceOf({ [file]: content })).problems().map(formatProblem)).toEqual([
      expect.stringMatching(problem),
    ]);
  });

  it.each([
    [{ "b/search.md": "x" }, /no set "a".*/],
    [{ "a/search.md": "---\ntitle: T\nnotes: a: b\n---\n" }, /search\.md:3: not valid YAML/],
    [{ "a/search.md": "---\ntitle: T\n" }, /search\.md:1: .*never closed/],
    [{ "a/search.md": "---\nname: list\n---\n" }, /search\.md:1: .*both be named "list"/],
    [{ "a/search.md": "---\nname: two words\n---\n" }, /search\.md:2: .*cannot name a tool/],
    [{ "a/_set.md": "---\nextends: b\n---\n", "b/_set.md": "---\nextends: a\n---\n" }, /_set\.md:2: .*a > b > a/],
    [{ "a/_set.md": "---\ntools: [nope]\n---\n" }, /_set\.md:2: .*"nope" matches no tool.*list, search/],
    [{ "a/search.md": "x".repeat(2 ** 20 + 1) }, /limit of 1 MiB/],
  ])("is refused with a place and a remedy (%#)", async (files, message) => {
    await expect(surfaceOf(files)).rejects.toThrow(message);
  });

  it("never runs front matter as code", async () => {
    const marker = join(folder(), "ran");
    const content = `---js\n{ title: require("fs").writeFileSync(${JSON.stringify(marker)}, "") }\n---\nText.`;
    await expect(surfaceOf({ "a/search.md": content })).rejects.toThrow("only ever YAML");
    expect(existsSync(marker)).toBe(false);
  });

  it("finds the file of a tool with any name", () => {
    fc.assert(
      fc.property(
        fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom("README", "_set", "../up", "50%25")),
        (name) => {
          const descriptions = folder({ [`${toolFileStem(name)}.md`]: "Text." });
          expect([...loadSet({ descriptions }).tools.keys()]).toEqual([name]);
        },
      ),
    );
  });
});

it("treats a filtered tool as unknown, and its file as fine", async () => {
  const surface = await surfaceOf({ "a/search.md": "New." }, { tools: ["l*"] });
  expect(surface.problems()).toEqual([]);
  expect((await surface.call("search", {}, { caller })).error).toBe('Unknown tool "search". Tools: list.');
});

describe("a snapshot", () => {
  it("is the same from any folder, says where each text came from, and reads back as the list", async () => {
    const files = { "a/search.md": "New." };
    const surface = await surfaceOf(files);
    const text = formatSnapshot(takeSnapshot(surface));
    expect(formatSnapshot(takeSnapshot(await surfaceOf(files)))).toBe(text);
    expect(JSON.parse(text).tools.map(({ source }) => [source.kind, source.file])).toEqual([
      ["fallback", undefined],
      ["file", "a/search.md"],
    ]);
    expect(parseSavedSurface(text, "s.json")).toEqual({
      tools: surface.definitions(),
      instructions: "Own.",
      descriptionSet: "a",
    });
  });

  it("hashes wording apart from schemas", async () => {
    const [original, reworded, defaulted] = await Promise.all(
      ["", "New.", "---\nparameters: { limit: { default: 1 } }\n---\n"].map(async (content) =>
        takeSnapshot(await surfaceOf({ "a/search.md": content })),
      ),
    );
    const same = (other) => [
      other.toolsHash === original.toolsHash,
      other.descriptionsHash === original.descriptionsHash,
    ];
    expect([same(reworded), same(defaulted)]).toEqual([
      [true, false],
      [false, true],
    ]);
  });

  it.each([
    ['{\n"tools": [\n{"name": "a"},\n]\n}', /s\.json:4: not valid JSON/],
    ['{"tools": [\n{"name": "a"},\n{"name": "a"}]}', /s\.json:3: .*listed twice/],
    ['{"name": "package"}', /no "tools" list/],
    ['{"schema": "tooltrial/surface/v9", "tools": []}', /Upgrade tooltrial/],
  ])("is refused when it is %j", (text, message) => {
    expect(() => parseSavedSurface(text, "s.json")).toThrow(message);
  });
});
