import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { decodeText, detectEncoding, readText } from "../../src/files/text.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";
import { SHOP } from "../support/shop.js";
import { workspace } from "../support/workspace.js";

const REMEDIES = 'Save it as UTF-8, or run "tooltrial recode --from <encoding> <file>".';
const latin = (text) => Buffer.from(text, "latin1");
const line = fc.string({ unit: "binary", maxLength: 8 }).map((text) => text.replace(/[\0\r\n\ufeff]/g, ""));

describe("decoding", () => {
  it("reads any text in UTF-8, and in UTF-16 with its mark", () => {
    const forms = fc.constantFrom(["utf-8", false], ["utf-8", true], ["utf-16le", true], ["utf-16be", true]);
    fc.assert(
      fc.property(fc.array(line), fc.constantFrom("\n", "\r\n", "\r"), forms, (lines, end, [encoding, addBOM]) => {
        const bytes = iconv.encode(lines.map((text) => `${text}.`).join(end), encoding, { addBOM });
        expect(decodeText(bytes)).toBe(lines.map((text) => `${text}.`).join("\n"));
        expect(detectEncoding(bytes)).toBe(encoding);
      }),
    );
  });

  it("names the line of a stray byte, wherever it is", () => {
    const stray = fc.integer({ min: 0x80, max: 0xfd });
    fc.assert(
      fc.property(fc.array(line, { minLength: 1 }), stray, fc.array(line), (before, byte, after) => {
        const parts = [before.join("\r\n"), [byte], after.join("\r\n")].map((part) => Buffer.from(part));
        expect(() => decodeText(Buffer.concat(parts), "f")).toThrow(`f:${before.length}: this is not valid UTF-8`);
      }),
    );
  });

  it.each([
    ["Windows-1251", iconv.encode("a\nПривет", "windows-1251"), 2],
    ["UTF-16 with no mark", iconv.encode("a\nb", "utf-16le"), 1],
    ["big-endian UTF-16 with no mark", iconv.encode("a\nb", "utf-16be"), 1],
    ["UTF-32", iconv.encode("a\nb", "utf-32le", { addBOM: true }), 1],
    ["UTF-16 that lost a byte", iconv.encode("a\nb\nc", "utf-16le", { addBOM: true }).subarray(0, -1), 3],
    ["UTF-16 with half a pair", Buffer.from("\ufeffa\n\ud800b", "utf16le"), 2],
    ["UTF-16 that was appended to UTF-8", Buffer.concat([latin("a\n"), iconv.encode("b\n", "utf-16le")]), 2],
  ])("refuses %s", (_name, bytes, at) => {
    const file = join(folder({ f: bytes }), "f");
    expect(() => readText(file)).toThrow(
      `${file}:${at}: this is not valid UTF-8, nor UTF-16 with a byte order mark. ${REMEDIES}`,
    );
  });
});

it("says that a stray NUL is one", () => {
  expect(() => decodeText(Buffer.from("a\nb\0"), "f")).toThrow(/^f:2: .*holds a NUL character/);
});

describe("a file in a code page", () => {
  const tools = latin('[\n{"name":"caf\xe9"}]');
  const config = (entry) => latin(`{"mcpServers":\n{"a":{"command":"node",${entry}}}}`);
  const cwd = folder({
    ...SHOP,
    "descriptions/old/track.md": latin("Tracks\na caf\xe9"),
    "descriptions/head/_set.md": latin("Use\nthe caf\xe9"),
    "old.yaml": latin("cases: c.csv\nname: caf\xe9"),
    "c.yaml": "surface: tools.json\ncases: c.csv",
    "c.csv": Buffer.concat([Buffer.from("prompt,expected,Köln\n"), latin("don\x92t,track\n")]),
    "old.json": tools,
    "then.json": tools,
    "mcp.json": config('"args":["caf\xe9"]'),
    "env.json": config('"envFile":"a.env"'),
    "a.env": latin("A=1\nB=caf\xe9"),
    "t.csv": latin("model,set,case,order,rank\nm,caf\xe9,c,0,1"),
  });
  const identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
  for (const args of [["init"], ["add", "then.json"], [...identity, "commit", "-m", "Add"]]) {
    execFileSync("git", args, { cwd, stdio: "ignore" });
  }

  it.each([
    ["--print-surface --surface tools.json --description-set old", "track.md"],
    ["--print-surface --surface tools.json --description-set head", "_set.md"],
    ["bench old.yaml", "old.yaml"],
    ["lint c.yaml", "c.csv"],
    ["diff tools.json old.json", "old.json"],
    ["diff HEAD:then.json tools.json", "HEAD:then.json"],
    ["--print-surface --mcp-config mcp.json", "mcp.json"],
    ["--print-surface --mcp-config env.json", "a.env"],
    ["report t.csv", "t.csv"],
  ])("is refused by %s", async (command, file) => {
    const { code, stdout, stderr } = await tooltrial(command.split(" "), { cwd });
    expect(code).not.toBe(0);
    expect(stdout + stderr).toContain(`${file}:2: this is not valid UTF-8`);
    expect(stdout + stderr).toContain(REMEDIES);
  });
});

describe("the workspace", () => {
  const root = folder({
    "ansi.txt": Buffer.concat([Buffer.from("Köln\n"), latin("id7 caf\xe9\n")]),
    "big/huge.txt": latin(`${"plain text\n".repeat(200_000)}caf\xe9`),
    "wide/bare.txt": iconv.encode("id7 wide\n", "utf-16le"),
    "clean/own.txt": "id7 \ufffd is the file's own\n",
    "clean/marked.txt": iconv.encode("id7 café\n", "utf-16be", { addBOM: true }),
    "clean/a.png": latin("\x89PNG\r\n\x1a\n\0\0\0\rid7"),
  });
  const note = (files) =>
    `[Not valid UTF-8: ${files}. What cannot be read is replaced by \ufffd, and no search finds it. ${REMEDIES}]`;

  it("replaces only what it cannot read, and says so", async () => {
    const call = await workspace(root);
    const read = async (path, more = {}) => (await call("rt_read_local_file", { path, ...more })).text;
    expect(await read("ansi.txt")).toBe(`ansi.txt: lines 1-2 of 2\nKöln\nid7 caf\ufffd\n${note("ansi.txt")}`);
    expect(await read("big/huge.txt", { startLine: 200_001 })).toContain(`caf\ufffd\n${note("big/huge.txt")}`);
    expect(await read("wide/bare.txt")).toContain(REMEDIES);
    expect(await read("clean/own.txt")).not.toContain("Not valid");
  });

  it("names the files in which a search can miss text", async () => {
    const call = await workspace(root);
    expect((await call("rt_grep", { pattern: "café" })).text).toBe(
      `clean/marked.txt:1:id7 café\n${note("ansi.txt, big/huge.txt and wide/bare.txt")}`,
    );
    expect((await call("rt_grep", { pattern: "id7", path: "ansi.txt" })).text).toBe(
      `ansi.txt:2:id7 caf\ufffd\n${note("ansi.txt")}`,
    );
    expect((await call("rt_grep", { pattern: "id7", path: "clean" })).text).not.toMatch(/Not valid|png/);
    expect((await call("rt_search", { query: "wide" })).text).toContain(note("ansi.txt and wide/bare.txt"));
  });

  it("finds lines in a text file that has a NUL far down", async () => {
    const call = await workspace(folder({ "a.log": `${"plain\n".repeat(2000)}\0\nid7\n` }));
    expect((await call("rt_grep", { pattern: "id7" })).text).toContain("a.log:2002:id7");
  });
});
