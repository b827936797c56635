import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { folder } from "../../support/folder.js";
import { bundleOf, concept } from "../../support/okf.js";

beforeEach(() => void vi.setSystemTime("2026-07-01T00:00:00Z"));
afterEach(() => void vi.useRealTimers());

describe("okf_read_concept", () => {
  const page = "---\ntype: T\ntitle: Café\ntags:\n- x\n- y\nstatus: draft\n---\n\nSee [b](b.md), [c](/c.md).\n";

  test("gives the title, signals, frontmatter, body and links", async () => {
    const { text } = await bundleOf({ "d/a.md": page, "d/b.md": concept("B", "[a](a.md) [a](./a.md)") });
    expect(await text("read_concept", { conceptId: "/d//a" })).toBe(
      "# Café\n\n> status: draft | trust: unverified | stale: no\n\ntype: T\ntitle: Café\ntags: [x, y]\nstatus: draft\n\n" +
        "See [b](b.md), [c](/c.md).\n\n## Outgoing links\n- d/b\n- c (broken)\n\n## Backlinks\n- d/b\n",
    );
    expect(await text("read_concept", { conceptId: "d/b" })).not.toContain("> status");
  });

  test.each([
    ["a BOM", `\ufeff${page}`],
    ["CRLF", page.replaceAll("\n", "\r\n")],
    ["UTF-16", Buffer.from(`\ufeff${page}`, "utf16le")],
  ])("reads a file with %s like a clean one", async (_name, saved) => {
    const { text } = await bundleOf({ "clean.md": page, "saved.md": saved });
    expect(await text("read_concept", { conceptId: "saved" })).toBe(await text("read_concept", { conceptId: "clean" }));
  });

  test("shows what it can of a file that is not UTF-8, says so, and hands out no credentials", async () => {
    const computation = (file) => `---\ntype: Attested Computation\ncomputation: ${file}\n---\n`;
    const { text } = await bundleOf({
      "old.md": Buffer.from(page, "latin1"),
      "q.md": computation("q.sql"),
      "q.sql": Buffer.from("-- café", "latin1"),
      "leak.md": computation(".env"),
      ".env": "KEY=hunter2",
    });
    expect(await text("read_concept", { conceptId: "old" })).toMatch(/^# Caf\ufffd.*Not valid UTF-8: old\.md.*recode/s);
    expect(await text("search", { query: "café" })).toContain("Not valid UTF-8: old.md");
    expect(await text("read_concept", { conceptId: "q" })).not.toContain("Not valid");
    expect(await text("get_computation", { conceptId: "q" })).toContain("Not valid UTF-8: q.sql");
    expect(await text("get_computation", { conceptId: "leak" })).toContain("holds credentials");
  });

  test.each(["", "a b", "../a", "absent", "a.md", "A", "index"])("%o is not found", async (conceptId) => {
    const { call } = await bundleOf({ "a.md": page, "index.md": "# Index" });
    const text = expect.stringMatching(/^Concept ".*" not found.*okf_browse/);
    expect(await call("read_concept", { conceptId })).toMatchObject({ isError: true, text });
  });

  test("says why a file was left out", async () => {
    const { text } = await bundleOf({ "a.md": "---\ntype: T\ntitle: a: b\n---\n" });
    expect(await text("read_concept", { conceptId: "a" })).toContain("not valid YAML on line 3");
  });

  test("sees outside edits at once, also to files that it has cached", async () => {
    const { root, text } = await bundleOf({ "a.md": concept("One"), "b.md": concept("B") });
    expect(await text("read_concept", { conceptId: "a" })).toMatch(/^# One/);
    writeFileSync(join(root, "a.md"), concept("Second"));
    rmSync(join(root, "b.md"));
    expect(await text("browse")).toBe("# (bundle root)\n\n## Concepts\n- a — Second\n");
  });
});

describe("okf_browse", () => {
  const files = {
    "a/b/c.md": "text",
    "a/z.md": concept("Zed"),
    "a/code/x.sql": "",
    "i/index.md": "# Old\n",
    ".git/x.md": "",
  };

  test("returns an index as it is, or else a listing", async () => {
    const { text } = await bundleOf(files);
    expect(await text("browse", { path: "i" })).toBe("# Old\n");
    expect(await text("browse", { path: " a/ " })).toBe("# a\n\n## Subdirectories\n- b\n\n## Concepts\n- a/z — Zed\n");
    expect(await text("browse", { path: "a\\code" })).toBe("# a/code\n\n(empty)\n");
    expect(await text("browse", { path: null })).toBe("# (bundle root)\n\n## Subdirectories\n- a\n");
  });

  test.each(["..", "a/../..", "/a", "C:\\a", "a\0"])("refuses %o", async (path) => {
    const { call } = await bundleOf(files);
    expect(await call("browse", { path })).toMatchObject({
      outcome: "refused",
      text: expect.stringMatching(/^Error: /),
    });
  });

  test("follows no link", async () => {
    const { root, text } = await bundleOf();
    const outside = folder({ "x.md": concept("Outside") });
    symlinkSync(outside, join(root, "linked"));
    symlinkSync(join(outside, "x.md"), join(root, "x.md"));
    expect(await text("browse", { path: "linked" })).toMatch(/^Error: .*not found/);
    expect(await text("browse")).toContain("(empty)");
  });
});

test("okf_graph counts only the links that are edges", async () => {
  const body = [
    '[1](b.md "title") [2](../../../d/b.md#part) [3](index.md) [4](x.sql) [`5`](<b.md>)',
    "[no]() [no](#a) [no](d/) [no](https://x.org/a.md) [no](mailto:a) [no](a%20b.md) `[no](b.md)` \\[no\\](b.md)",
    "~~~\n[no](b.md)\n```\n~~~",
  ].join("\n");
  const { text } = await bundleOf({ "d/a.md": concept("A", body), "d/b.md": concept("B") });
  expect(await text("graph")).toBe(
    "# Bundle graph\n\n- 2 concepts\n- 5 links\n- 2 broken links\n\n## Broken links\n- d/a -> index.md\n- d/a -> x.sql\n",
  );
  expect(await text("graph", { conceptId: "d/b" })).toBe(
    "# Graph: d/b\n\n## Outgoing links\n(none)\n\n## Backlinks\n- d/a\n\n## Broken links\n(none)\n",
  );
});

test("okf_graph finds links as Markdown does", async () => {
  const body = "[over two\nlines](b.md) ![picture](b.md)\n\n    [code](c.md)\n\n> ```\n> [code](c.md)\n> ```";
  const { text } = await bundleOf({ "a.md": concept("A", body), "b.md": concept("B") });
  expect(await text("graph")).toContain("- 2 links\n- 0 broken links");
});

describe("okf_search", () => {
  test("weighs fields, and lets each family take a turn", async () => {
    const { text } = await bundleOf({
      "z/one.md": "---\ntitle: Dock\ndescription: dock\ntags: [Docks]\n---\nfirst\n  a DOCK line  \n",
      "z/two.md": concept("Docking", "", "status: deprecated\nstale_after: 2026-07-01"),
      "a/three.md": "dock dock",
      "dock.md": "nothing",
    });
    expect(await text("search", { query: "dock" })).toBe(
      '# Search: "dock"\n\nShowing 3 of 3 result(s).\n\n* z/one — Dock (6)\n  a DOCK line\n' +
        "* a/three — a/three (1)\n  dock dock\n* z/two — Docking (3) [deprecated] [stale]\n",
    );
    expect(await text("search", { query: "dock first", tag: "DOCKS" })).toMatch(/1 of 1.*z\/one — Dock \(7\)/s);
    expect(await text("search", { query: "dock", tag: "dock" })).toBe('No results for "dock" (tag: dock).');
    expect(await text("search", { query: " " })).toMatch(/^Usage: /);
  });

  test("shows 20 hits at most, as okf_audit shows 20 rows", async () => {
    const { text } = await bundleOf(Object.fromEntries(Array.from({ length: 25 }, (_, n) => [`c${n}.md`, "word"])));
    const found = await text("search", { query: "word" });
    expect(found).toContain("Showing 20 of 25");
    expect(found.match(/^\* /gm)).toHaveLength(20);
    expect(await text("audit", { stale: false })).toMatch(/selected \(25\):\n( {2}c.*\n){20} {2}… and 5 more/);
  });
});

describe("okf_audit", () => {
  const files = {
    "a-b.md": concept("A", "", "stale_after: 2026-07-01T02:00:00+02:00\nverified: {by: human:steward}"),
    "a/b.md": concept("B", "", "stale_after: 2026-07-01T00:00:01\nverified: [text, {by: process:ci}]\nstatus: draft"),
    "c.md": concept("C", "", "stale_after: soon\nstatus: odd\nverified: []"),
  };

  test("counts the whole bundle and lists what is stale", async () => {
    expect(await (await bundleOf(files)).text("audit")).toBe(
      "as of: 2026-07-01\nconcepts: 3\ntrust: 1 human-reviewed, 1 machine-confirmed, 1 unverified\n" +
        "status: 1 draft, 2 stable, 0 deprecated\nstale: 1 of 3 past stale_after\n\n" +
        "needs attention (1):\n  a-b  stale 2026-07-01  human-reviewed  stable\n",
    );
  });

  test("ANDs its filters, and false does not filter", async () => {
    const { text } = await bundleOf(files);
    expect(await text("audit", { stale: false })).toMatch(
      /\(3\):\n {2}a\/b {2}fresh .*\n {2}a-b.*\n {2}c {2}no-stale-after/,
    );
    expect(await text("audit", { trust: "unverified, machine-confirmed", status: "draft" })).toContain("selected (1):");
    expect(await text("audit", { stale: true, type: "note" })).toContain("selected: none");
    expect(await text("audit", { trust: "Unverified" })).toMatch(/^Usage: /);
    expect(await text("audit", { status: "draft,stable" })).toMatch(/^Usage: /);
  });
});

test("okf_changes_since reads every log, newest day first", async () => {
  const { text } = await bundleOf({
    "log.md":
      "# T\n* no day\n## 2026-03-01\n- **Fix** one\n  wrapped\n## Notes\n* no\n## 2026-04-01\n* two\n## 2026-01-01\n* old",
    "d/log.md": "## 2026-03-02\r\n* **Update:** three\r\n",
  });
  expect(await text("changes_since", { sinceDate: " 2026-02-30 " })).toBe(
    "# Changes since 2026-02-30\n\n## d/log.md\n\n### 2026-03-02\n- **Update**: three\n\n" +
      "## log.md\n\n### 2026-04-01\n- two\n\n### 2026-03-01\n- **Fix**: one\n",
  );
  expect(await text("changes_since", { sinceDate: "2026-04-01" })).toContain("- two");
  expect(await text("changes_since", { sinceDate: "2026-04-02" })).toBe("No changes since 2026-04-02.\n");
  expect(await text("changes_since", { sinceDate: "2026-13-01" })).toMatch(/^Usage: /);
});

describe("okf_get_computation", () => {
  const get = async (yaml, body) => {
    const files = {
      "d/c.md": `---\ntype: Attested Computation\n${yaml}\n---\n${body}`,
      "d/q.sql": "```\nnear",
      "q.sql": "top",
    };
    const { root, text } = await bundleOf(files);
    symlinkSync(join(root, "q.sql"), join(root, "link.sql"));
    return text("get_computation", { conceptId: "d/c" });
  };

  test("shows the contract and the code", async () => {
    const yaml =
      "runtime: dbt\nparameters: [{name: n, type: int, required: true}, {}]\nexecutor: {resource: r, receipt: [a, b]}";
    expect(await get(yaml, "# Computation\n\n~~~sql\nSELECT 1\n~~~\n")).toBe(
      "# Computation: d/c\n\n## Contract\n- runtime: dbt\n- parameters:\n  - n (int) [required]\n  - (unnamed)\n" +
        "- computation: (inline)\n- executor: r (receipt: a, b)\n- attester: (none)\n\n## Source\n```sql\nSELECT 1\n```\n",
    );
  });

  test.each([
    ["", "# Computation\n\n    one\n\n      two\n\nProse", "## Source\n```\none\n\n  two\n```"],
    ["", "# Computation\n```\nunclosed", "```\nunclosed\n```"],
    ["", "# Computation\nProse\n```\nx\n```", "## Source\n(none)"],
    ["", "````\n# Computation\n```\nx\n```\n````", "## Source\n(none)"],
    ["computation: q.sql", "# Computation\n```\ninline\n```", "File: q.sql\n```\ntop\n```"],
    ["computation: ./q.sql", "", "````\n```\nnear\n````"],
    ["computation: ../../q.sql", "", 'Error: the computation "../../q.sql" is unsafe'],
    ["computation: link.sql", "", "is unsafe"],
    ["computation: /absent.sql", "", "is missing"],
    ["computation: https://example.org/q.sql", "", "never fetched"],
  ])("with %o and the body %o gives %o", async (yaml, body, source) => {
    expect(await get(yaml, body)).toContain(source);
  });

  test("names the type of any other concept", async () => {
    const { call } = await bundleOf({ "a.md": concept("A") });
    const text = expect.stringContaining('"Note"');
    expect(await call("get_computation", { conceptId: "a" })).toMatchObject({ isError: true, text });
  });
});
