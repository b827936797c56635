import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import { formatFrontmatter } from "../../../src/providers/okf/bundle/document.js";
import { insertEntry, parseLog } from "../../../src/providers/okf/bundle/log.js";
import { folder } from "../../support/folder.js";
import { bundleOf, concept } from "../../support/okf.js";

beforeEach(() => void vi.setSystemTime("2026-07-01T12:00:00.500Z"));
afterEach(() => void vi.useRealTimers());

const HEAD = "type: T\ntitle: A\ndescription: B";
const page = { conceptId: "d/a", frontmatterYaml: HEAD, body: "Text" };

describe("okf_write_concept", () => {
  test("creates a file with a stamp, then replaces it whole", async () => {
    const { text, file } = await bundleOf();
    expect(await text("write_concept", page)).toMatch(/^Written d\/a \(new, \d+ bytes\)\..*okf_regenerate_indexes/);
    expect(file("d/a.md")).toMatch(
      /^---\ntype: T\ntitle: A\ndescription: B\ngenerated:\n {2}by: tooltrial\/\S+\n {2}at: 2026-07-01T12:00:00Z\n---\n\nText\n$/,
    );
    const own = `${HEAD} # why\ngenerated: {by: process:é}`;
    const expected = `---\n${own}\n---\n\n`;
    expect(await text("write_concept", { ...page, frontmatterYaml: own, body: "" })).toContain(
      `(updated, ${Buffer.byteLength(expected)} bytes)`,
    );
    expect(file("d/a.md")).toBe(expected);
  });

  test.each([
    '{"type": "T", "title": "A", "description": "B"}',
    "  type: T\n  title: A\n  description: B",
    `${HEAD}\n...`,
  ])("stamps %o too", async (frontmatterYaml) => {
    const { call, file } = await bundleOf();
    await call("write_concept", { ...page, frontmatterYaml });
    expect(parse(file("d/a.md").split("---\n")[1])).toEqual({ ...parse(HEAD), generated: expect.any(Object) });
  });

  test.each([
    [{ conceptId: "../a" }, "not a concept id"],
    [{ conceptId: "a\\b" }, "not a concept id"],
    [{ conceptId: "d/INDEX" }, "reserved"],
    [{ conceptId: "log.md/a" }, "reserved"],
    [{ frontmatterYaml: "title: A\ntype: ' '" }, "type, description"],
    [{ frontmatterYaml: `---\n${HEAD}\n---` }, '"---"'],
    [{ frontmatterYaml: "a: [" }, "not valid YAML"],
    [{ frontmatterYaml: "text" }, "not a mapping"],
    [{ frontmatterYaml: `${HEAD}\nlong: ${"a".repeat((256 << 10) - 50)}` }, "256 KiB"],
    [{ body: "a\0" }, "NUL"],
    [{ body: "a".repeat(17 << 20) }, "16 MiB"],
  ])("refuses bad input %# and touches nothing", async (change, reason) => {
    const { root, call } = await bundleOf();
    const { outcome, text } = await call("write_concept", { ...page, ...change });
    expect([outcome, text.slice(0, 7)]).toEqual(["refused", "Error: "]);
    expect(text).toContain(reason);
    expect(readdirSync(root)).toEqual([]);
  });

  test("a read handed back to a write loses no key, comment, digit or prose", async () => {
    const yaml =
      `${HEAD}\n  wrapped\n\n# Why\nzip: 01234\nv: 1.10\nbig: 12345678901234567890\nempty:\nnote: |\n  one\n\n  ---\n` +
      "tags:\n- a, b\n- 'true'\nbase: &b {x: 1}\ncopy: *b\ngenerated:\n  by: a/1\n  at: 2026-01-01T00:00:00Z\n";
    const body = "\n    indented\n\n---\n\n## Backlinks\ntrailing  \n\n";
    const { text, file } = await bundleOf({ "a.md": `---\n${yaml}---\n\n${body}` });
    const read = await text("read_concept", { conceptId: "a" });
    const [, frontmatterYaml, readBody] = /^# A\n\n(.*?)\n\n(.*\n)\n## Outgoing links/s.exec(read);
    await text("write_concept", { conceptId: "a", frontmatterYaml, body: readBody });
    const [, written, writtenBody] = /^---\n(.*?\n)---\n\n(.*)$/s.exec(file("a.md"));
    expect(Object.entries(parse(written))).toEqual(Object.entries(parse(yaml)));
    expect(written).toContain("# Why\nzip: 01234\nv: 1.10\nbig: 12345678901234567890\n");
    expect(writtenBody).toBe(body);
  });

  test("any frontmatter is shown as one paragraph with the same data", () => {
    const text = fc.string({ unit: fc.constantFrom(..."ab 1\n\n:#-,[]{}'\"é") });
    const value = fc.oneof(fc.jsonValue({ maxDepth: 3 }), text, fc.array(text));
    fc.assert(
      fc.property(fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), value, { minKeys: 1 }), (data) => {
        const yaml = stringify(data);
        expect(formatFrontmatter(yaml)).not.toContain("\n\n");
        expect(parse(formatFrontmatter(yaml))).toEqual(parse(yaml));
      }),
      { numRuns: 150 },
    );
  });
});

test("no write passes through a link", async () => {
  const { root, call } = await bundleOf({ "x.md": concept("X") });
  const outside = folder({ "file.md": "kept" });
  symlinkSync(outside, join(root, "d"));
  for (const name of ["a.md", "log.md", "index.md"]) symlinkSync(join(outside, "new.md"), join(root, name));
  expect((await call("write_concept", page)).outcome).toBe("refused");
  expect((await call("write_concept", { ...page, conceptId: "a" })).outcome).toBe("refused");
  expect((await call("append_log", { kind: "K", text: "t" })).outcome).toBe("refused");
  expect((await call("regenerate_indexes")).text).toContain("Skipped index.md");
  expect(readdirSync(outside)).toEqual(["file.md"]);
});

describe("okf_append_log", () => {
  const entry = { kind: " Fix ", text: "new" };

  test.each([
    [undefined, "## 2026-07-01\n\n* **Fix**: new\n"],
    ["# Title", "# Title\n\n## 2026-07-01\n\n* **Fix**: new\n"],
    [
      "---\n## note\n---\nProse\n\n## 2026-01-01\n- old\n",
      "---\n## note\n---\nProse\n\n## 2026-07-01\n\n* **Fix**: new\n\n## 2026-01-01\n- old\n",
    ],
    [
      "\ufeff## 2026-07-01\r\n- a\r\n  wrapped\r\n\r\n## 2026-01-01\r\n",
      "\ufeff## 2026-07-01\r\n- a\r\n  wrapped\r\n* **Fix**: new\r\n\r\n## 2026-01-01\r\n",
    ],
  ])("inserts into %o", async (before, after) => {
    const { text, file } = await bundleOf(before === undefined ? {} : { "log.md": before });
    expect(await text("append_log", entry)).toMatch(/Fix.*2026-07-01/);
    expect(file("log.md")).toBe(after);
  });

  test("keeps every line of any log, and the entry reads back last under today", () => {
    const line = fc.constantFrom("", "# T", "## 2026-07-01", "## 2026-01-01", "## x", "* a", "  b", "prose", "---");
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const log = insertEntry(lines.join("\n"), "2026-07-01", { kind: "K", text: "new" });
        const others = (all) => all.filter((each) => !["", "## 2026-07-01", "* **K**: new"].includes(each));
        expect(others(log.split("\n"))).toEqual(others(lines));
        const today = parseLog(log).find(({ heading }) => heading === "2026-07-01");
        expect(today.entries.at(-1)).toEqual({ kind: "K", text: "new" });
      }),
    );
  });

  test("refuses a forged entry, and a log that it could not keep", async () => {
    const { call, file } = await bundleOf({ "log.md": Buffer.from("caf\xe9", "latin1") });
    expect((await call("append_log", { kind: "K", text: "a\n## 2020-01-01" })).outcome).toBe("refused");
    expect((await call("append_log", { kind: " ", text: "a" })).outcome).toBe("refused");
    expect((await call("append_log", entry)).text).toMatch(/^Error: log.md: .*not UTF-8/);
    expect(file("log.md")).toBe("caf\ufffd");
  });

  test("no writer rewrites what it could not read", async () => {
    const old = Buffer.from("---\ntype: T\ntitle: caf\xe9\n---\n", "latin1");
    const { call, text, file } = await bundleOf({ "a.md": old, "index.md": "# Kept" });
    const concept = { conceptId: "a", frontmatterYaml: "type: T\ntitle: t\ndescription: d", body: "" };
    expect(await call("write_concept", concept)).toMatchObject({ outcome: "refused" });
    expect(await text("regenerate_indexes")).toMatch(/No index was written.*a\.md.*recode/);
    expect([file("a.md"), file("index.md")]).toEqual([old.toString(), "# Kept"]);
  });

  test("a write that is cancelled while it waits is not made", async () => {
    const { call, text } = await bundleOf();
    await call("append_log", { kind: "K", text: "first" });
    const cancel = new AbortController();
    const waiting = call("append_log", { kind: "K", text: "cancelled" }, { signal: cancel.signal });
    cancel.abort();
    await expect(waiting).rejects.toThrow();
    await call("append_log", { kind: "K", text: "last" });
    expect(await text("changes_since", { sinceDate: "2026-01-01" })).toMatch(/first\n- \*\*K\*\*: last\n$/);
  });
});

test("okf_regenerate_indexes keeps the version, and lists neither logs nor dead links", async () => {
  const { text, file } = await bundleOf({
    "index.md": "---\nokf_version: '0.2' # marker\n---\nOld",
    "log.md": "## 2026-01-01\n",
    "many/a.md": concept("beta [x]"),
    "many/b.md": concept("Alpha"),
    "many/c.md": "no frontmatter",
    "many/bad.md": "---\n",
    "many/one/d.md": concept("D"),
    "code/q.sql": "",
    "logs/log.md": "",
    "manual/index.md": "By hand",
  });
  expect(await text("regenerate_indexes")).toBe(
    "Regenerated 3 index file(s):\n- many/one/index.md\n- many/index.md\n- index.md\n",
  );
  expect(file("many/index.md")).toBe(
    "# Note\n\n* [Alpha](b.md) - About it.\n* [beta \\[x\\]](a.md) - About it.\n\n# Other\n\n* [c](c.md)\n\n" +
      "# Subdirectories\n\n* [one](one/index.md) - About it.\n",
  );
  expect(file("index.md")).toBe(
    "---\nokf_version: '0.2'\n---\n\n# Subdirectories\n\n* [manual](manual/index.md)\n" +
      "* [many](many/index.md) - Contains 4: beta [x], Alpha, c, one.\n",
  );
  expect(file("manual/index.md")).toBe("By hand");
  expect(await (await bundleOf()).text("regenerate_indexes")).toBe("No index file was written.\n");
});
