import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder } from "../../support/folder.js";
import { utf16, workspace } from "../../support/workspace.js";

describe.each([
  ["in a repository", { ".git/HEAD": "" }],
  ["outside a repository", {}],
])(".gitignore %s", async (_where, git) => {
  const root = folder({
    ...git,
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n!keep.log\r\n/src/made.ts\r\n",
    ".github/ci.yml": "needle",
    "build/out.ts": "needle",
    "src/.gitignore": "local.ts",
    ...Object.fromEntries(
      ["a.ts", "made.ts", "local.ts", "a.log", "keep.log"].map((name) => [`src/${name}`, "needle"]),
    ),
  });
  mkdirSync(join(root, "src/empty/deeper"), { recursive: true });
  const call = await workspace(root);
  const visible = [".github/ci.yml", "src/a.ts", "src/keep.log"];

  test("holds for every search", async () => {
    expect((await call("rt_grep", { pattern: "needle" })).items).toEqual(visible);
    expect((await call("rt_search", { query: "needle" })).items.sort()).toEqual(visible);
  });

  test("holds when a glob or a folder is given", async () => {
    expect((await call("rt_glob", { pattern: "*.ts" })).items).toEqual(["src/a.ts"]);
    expect((await call("rt_grep", { pattern: "needle", glob: "**" })).items).toEqual(visible);
    expect((await call("rt_grep", { pattern: "needle", path: "src" })).items).toEqual(visible.slice(1));
    expect((await call("rt_grep", { pattern: "needle", path: "build" })).text).toMatch(/gitignore/);
  });

  test("holds for listing", async () => {
    expect((await call("rt_list_directory")).text).toMatch(/^.github\/\n.gitignore\nsrc\/\n\[Left out/);
    expect((await call("rt_list_directory", { path: "src" })).text).toBe(
      ".gitignore\na.ts\nempty/\nkeep.log\n[Left out as ignored or not served: 3]",
    );
  });
});

describe("a root below the top of a repository", () => {
  const top = folder({
    ".git/HEAD": "",
    ".gitignore": "dist\nnode_modules\ndata/**\n",
    "app/a.js": "",
    "app/dist/b.js": "",
    "data/c.js": "",
    "node_modules/pkg/dist/d.js": "",
  });
  test.each([
    ["app", ["a.js"]],
    ["data", ["c.js"]],
    ["node_modules/pkg", ["dist/d.js"]],
  ])("%s shows %j", async (root, files) => {
    const call = await workspace(join(top, root));
    expect((await call("rt_glob", { pattern: "*.js" })).items).toEqual(files);
  });
});

describe("rt_grep", async () => {
  const call = await workspace(
    folder({
      "b/dos.txt": "first\r\nthe End\r\n",
      "a:1.txt": "the end",
      "wide.txt": utf16("x\nthe end\n"),
      "app.bin": Buffer.from("\0\0\0 the end"),
      "min.js": `${"x".repeat(3_000_000)} needle`,
    }),
  );

  test("gives lines in order of path, from any text file and no binary one", async () => {
    expect((await call("rt_grep", { pattern: "end$", ignoreCase: true })).text).toBe(
      "a:1.txt:1:the end\nb/dos.txt:2:the End\nwide.txt:2:the end",
    );
    expect((await call("rt_grep", { pattern: "End" })).items).toEqual(["b/dos.txt"]);
  });

  test("cuts a huge line", async () => {
    expect((await call("rt_grep", { pattern: "needle" })).text).toMatch(/^min.js:1:x{300} \[.*\]$/);
  });

  test("explains a bad pattern or glob", async () => {
    expect(await call("rt_grep", { pattern: "f(" })).toMatchObject({
      outcome: "refused",
      text: expect.stringMatching(/unclosed group/),
    });
    expect((await call("rt_glob", { pattern: "{a" })).text).toMatch(/error parsing glob/);
  });

  test("answers when nothing matches", async () => {
    expect(await call("rt_grep", { pattern: "absent" })).toMatchObject({ outcome: "answered", items: [] });
  });
});

test.each([
  ["*.ts", ["a.ts", "src/b.ts", "src/deep/c.ts"]],
  ["./*.ts", ["a.ts"]],
  ["src/*.{ts,md}", ["src/b.md", "src/b.ts"]],
  ["src/deep/", ["src/deep/c.ts"]],
  ["#*", ["#draft"]],
])("rt_glob %s", async (pattern, files) => {
  const names = ["a.ts", "src/b.ts", "src/b.md", "src/deep/c.ts", "#draft", "two\nlines.ts"];
  const call = await workspace(folder(Object.fromEntries(names.map((name) => [name, ""]))));
  expect((await call("rt_glob", { pattern })).items).toEqual(files);
});

test("an empty root answers every call", async () => {
  const call = await workspace(folder());
  expect((await call("rt_list_directory")).text).toBe("The folder is empty.");
  for (const tool of ["rt_glob", "rt_grep"]) expect((await call(tool, { pattern: "a" })).items).toEqual([]);
  expect((await call("rt_search", { query: "cat" })).items).toEqual([]);
});

test("every result is bounded, the same each time, and says when it was cut", async () => {
  const names = Array.from({ length: 1100 }, (_, at) => `a-file-with-a-long-name-${String(at).padStart(4, "0")}.txt`);
  const call = await workspace(folder(Object.fromEntries(names.map((name) => [name, "needle"]))));
  for (const [tool, args] of Object.entries({
    rt_glob: { pattern: "*" },
    rt_grep: { pattern: "needle" },
    rt_search: { query: "needle" },
  })) {
    for (const limit of [3, 1_000_000]) {
      const { items, text } = await call(tool, { ...args, limit });
      expect(items).toEqual(names.slice(0, Math.min(limit, 1000)));
      expect(text).toMatch(/\n\[Cut/);
    }
  }
  expect((await call("rt_list_directory")).text).toMatch(/0999.txt\n\[Cut: 1000 of 1100/);
});

test("rt_grep refuses a binary file that is named, instead of finding nothing", async () => {
  const call = await workspace(folder({ "bin.dat": "needle\0x" }));
  expect(await call("rt_grep", { pattern: "needle", path: "bin.dat" })).toMatchObject({ outcome: "refused" });
});
