import { renameSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { splitPassages } from "../../../src/providers/workspace/ranking.js";
import { folder } from "../../support/folder.js";
import { utf16, workspace } from "../../support/workspace.js";

const filler = (lines) => Array.from({ length: lines }, (_, at) => `step${at}(value);\n`).join("");

async function searcher(files) {
  const root = folder(files);
  const call = await workspace(root);
  return { root, search: (query, options = {}) => call("rt_search", { query }, options) };
}

afterEach(() => vi.restoreAllMocks());

describe("ranking", () => {
  test("finds an identifier by its words, and shows its line", async () => {
    const text = `import { followRedirect } from "x";\n${filler(500)}  followRedirect(limit);\n`;
    const { search } = await searcher({ "a.js": text, "b.js": filler(3) });
    expect((await search("limits on following redirects")).text).toBe("a.js:502: followRedirect(limit);");
  });

  test("puts a long file with the words together above one with them far apart", async () => {
    const { search } = await searcher({
      "apart.js": `retry\n${filler(500)}backoff\n`,
      "together.js": `${filler(500)}retry\nbackoff\n`,
    });
    expect((await search("retry backoff")).items).toEqual(["together.js", "apart.js"]);
  });

  test("prefers the file that is named for a thing, or declares it, to one that uses it", async () => {
    const { search } = await searcher({ "a.js": "new Cart()", "b.js": "class Cart {}", "cart.js": "", "z.js": "x" });
    expect((await search("cart")).items.slice(-1)).toEqual(["a.js"]);
  });

  test.each([
    ["a/x.test.js", "tests of the invoice"],
    ["dist/x.js", "generated invoice code"],
    ["a/x.md", "invoice docs"],
  ])("ranks %s below source unless asked for", async (path, asking) => {
    const { search } = await searcher({ [path]: "invoice total", "src/x.js": "invoice total price" });
    expect((await search("invoice")).items).toEqual(["src/x.js", path]);
    expect((await search(asking)).items).toEqual([path, "src/x.js"]);
  });

  test("reads UTF-16, skips binary files, and says when it read part of a file", async () => {
    const { search } = await searcher({
      "wide.txt": utf16("needle"),
      "app.bin": Buffer.from("\0\0\0 needle"),
      "huge.log": `needle${" ".repeat(3_000_000)}`,
    });
    const { items, text } = await search("needle");
    expect(items.sort()).toEqual(["huge.log", "wide.txt"]);
    expect(text).toMatch(/first 2 MiB only: 1\]$/);
  });

  test("refuses a blank query", async () => {
    expect((await (await searcher({})).search(" ")).outcome).toBe("refused");
  });
});

describe.each([
  ["just written", 0],
  ["written long ago", 60_000],
])("files %s", (_when, age) => {
  test("are followed through edits, renames, deletions and new ignore rules", async () => {
    const now = Date.now;
    vi.spyOn(Date, "now").mockImplementation(() => now() + age);
    const { root, search } = await searcher({ "a.txt": "cat", "b.txt": "cat", "c.txt": "cat", "d.txt": "cat" });
    utimesSync(join(root, "a.txt"), 1000, 1000);
    expect((await search("cat")).items).toHaveLength(4);

    // The same size and modification time, as after `cp -p`.
    await new Promise((done) => setTimeout(done, age ? 20 : 0));
    writeFileSync(join(root, "a.txt"), "dog");
    utimesSync(join(root, "a.txt"), 1000, 1000);
    renameSync(join(root, "b.txt"), join(root, "e.txt"));
    rmSync(join(root, "c.txt"));
    writeFileSync(join(root, ".gitignore"), "d.txt");
    expect((await search("cat")).items).toEqual(["e.txt"]);
    expect((await search("dog")).items).toEqual(["a.txt"]);
  });
});

test("while it indexes it reports progress, lets other work run, and survives a cancelled call", async () => {
  const { search } = await searcher(Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`f${at}`, "cat"])));
  // A clock that leaps makes each file look slow.
  let clock = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (clock += 200));
  const cancel = new AbortController();
  const first = search("cat", { signal: cancel.signal, onProgress: () => setImmediate(() => cancel.abort()) });
  const heard: number[] = [];
  const second = search("cat", { onProgress: ({ progress }) => heard.push(progress) });
  await expect(first).rejects.toThrow(/abort/i);
  expect((await second).text).toMatch(/best 20 of 30/);
  expect(heard.length).toBeGreaterThan(1);
  expect(heard).toEqual([...new Set(heard)].sort((a, b) => a - b));
});

test("passages are short and lose no text", () => {
  const piece = fc.tuple(fc.constantFrom("a", "word ", "\n", "line\n", "é"), fc.nat(3000));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = pieces.map(([each, times]) => each.repeat(times)).join("");
      const passages = splitPassages(text);
      return passages.join("") === text && passages.every((passage) => passage.length <= 3500);
    }),
  );
});
