import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { libraryOf, modelFile } from "../../support/finding-models.js";
import { folder } from "../../support/folder.js";

const open = (files) => libraryOf({ "finding-models": folder(files) });
const person = { github_username: "test-account", email: "test@example.org", name: "Test", organization_code: "OWN" };
const files = {
  "b.fm.json": modelFile(1, "Mass (solid)", {
    synonyms: ["lump", "Shared", "lump", "simple cyst"],
    tags: ["chest", "CT"],
    contributors: [{ name: "Test group", code: "TEST" }, person],
    attributes: [
      { oifma_id: "OIFMA_TEST_000010", name: "size", type: "numeric", unit: null },
      { oifma_id: "OIFMA_TEST_000011", name: "Side", type: "choice", values: [{ name: "l" }, { name: "r" }] },
    ],
    unknown: true,
  }),
  "a.fm.json": modelFile(2, "simple cyst", { synonyms: ["shared"], tags: null, contributors: [person] }),
  "notes.json": "{",
  "drafts/c.fm.json": modelFile(3, "not loaded"),
};

test("a record is sorted, has null for empty lists, and holds no address", async () => {
  const { get } = await open(files);
  expect(await get("OIFM_TEST_000001")).toEqual({
    oifm_id: "OIFM_TEST_000001",
    name: "Mass (solid)",
    slug_name: "mass__solid_",
    filename: "b.fm.json",
    description: "A finding.",
    synonyms: ["Shared", "lump", "simple cyst"],
    tags: ["CT", "chest"],
    contributors: ["TEST", "test-account"],
    attributes: [
      { attribute_id: "OIFMA_TEST_000011", name: "Side", type: "choice" },
      { attribute_id: "OIFMA_TEST_000010", name: "size", type: "numeric" },
    ],
  });
  expect((await get("simple cyst")).tags).toBeNull();
});

test.each([
  ["MASS (SOLID)", "b.fm.json"],
  ["Simple-Cyst", "a.fm.json"],
  ["LUMP", "b.fm.json"],
  ["simple cyst", "a.fm.json"],
  ["oifm_test_000001", undefined],
  [" lump", undefined],
  ["", undefined],
])("get %o gives %s", async (identifier, filename) => {
  expect((await (await open(files)).get(identifier))?.filename).toBe(filename);
});

test("a synonym that several share picks none of them in silence", async () => {
  const { get, search, names } = await open(files);
  await expect(get("Shared")).rejects.toThrow("OIFM_TEST_000002 (simple cyst) and OIFM_TEST_000001 (Mass (solid))");
  expect(await names("shared")).toEqual(["simple cyst", "Mass (solid)"]);
  expect(await search("shared", { limit: 1 })).toMatchObject({ result_count: 1, note: "2 models share this synonym." });
  expect(await names("shared", { tags: ["CT"] })).toEqual(["Mass (solid)"]);
});

test("a miss says that a file could not be read", async () => {
  const { text } = await open({ ...files, "c.fm.json": Buffer.from(modelFile(3, "Sjögren"), "latin1") });
  const reason = /c\.fm\.json:\d+: this is not valid UTF-8/;
  expect(await text("get_finding_model", { identifier: "Sjögren" })).toMatch(reason);
  expect(await text("search_finding_models", { query: "Sjögren" })).toMatch(reason);
});

test("a person's own organisation is not counted", async () => {
  expect(await (await open(files)).count()).toEqual({ finding_models: 2, people: 1, organizations: 1 });
});

test.each([
  ['{\n"name": }', ":2: not valid JSON"],
  ["[]", "the model must be object"],
  [modelFile(2, "tiny"), '"name" must NOT have fewer than 5'],
  [modelFile(2, "other", { oifm_id: "X" }), '"oifm_id" must match'],
  [modelFile(2, "other", { tags: [] }), '"tags" must NOT have fewer than 1'],
  [modelFile(2, "other", { contributors: [{ github_username: "abc" }] }), "'email'"],
  [modelFile(2, "other").replace("numeric", "choice"), "'values'"],
  [modelFile(2, "other").replace("numeric", "text"), "choice, numeric"],
  [modelFile(1, "other"), 'the id "OIFM_TEST_000001" is already that of a.fm.json'],
  [modelFile(2, "First One"), 'the name "first one"'],
  [modelFile(2, "first-one"), 'the slug "first_one"'],
  [modelFile(2, "other").replace("OIFMA_TEST_000002", "OIFMA_TEST_000001"), "the attribute id"],
  [" ".repeat(5 << 20), "larger than the limit"],
])("bad file %# is named, and the rest are served", async (text, reason) => {
  const { count, warnings, health } = await open({ "a.fm.json": modelFile(1, "first one"), "bad.fm.json": text });
  expect((await count()).finding_models).toBe(1);
  expect(warnings).toEqual([expect.stringContaining(reason)]);
  expect(health()).toEqual({ status: "degraded", detail: expect.stringContaining("bad.fm.json") });
});

test("files with a BOM or in UTF-16 read like clean ones", async () => {
  const { get } = await open({
    "a.fm.json": `\ufeff${modelFile(1, "Ménétrier disease")}\r\n`,
    "b.fm.json": Buffer.from(`\ufeff${modelFile(2, "Sjögren syndrome")}`, "utf16le"),
  });
  expect((await get("MÉNÉTRIER DISEASE")).filename).toBe("a.fm.json");
  expect((await get("sjögren syndrome")).filename).toBe("b.fm.json");
});

test("edits to the folder show in the next call", async () => {
  const root = folder({ "a.fm.json": modelFile(1, "first one"), "b.fm.json": "{" });
  const { names, health } = await libraryOf({ "finding-models": root });
  expect(await names("finding")).toEqual(["first one"]);
  writeFileSync(join(root, "b.fm.json"), modelFile(2, "second one"));
  rmSync(join(root, "a.fm.json"));
  expect(await names("finding")).toEqual(["second one"]);
  expect(health().status).toBe("ok");
});

test("a source or an option that cannot work says why", async () => {
  const root = folder(files);
  await expect(open({})).rejects.toThrow("no *.fm.json file");
  await expect((await open({ "a.fm.json": "{}" })).count()).rejects.toThrow(/no valid finding model.*a\.fm\.json/);
  await expect(libraryOf({ "finding-models": join(root, "absent") })).rejects.toThrow("no such file or folder");
  await expect(libraryOf({ "finding-models": join(root, "a.fm.json") })).rejects.toThrow("not an index");
  await expect(libraryOf({ "finding-models": root, "search-mode": "fulltext" })).rejects.toThrow('"full-text"?');
  await expect(libraryOf({ "finding-models": root, "embedding-model": "a.gguf" })).rejects.toThrow("no such model");
});
