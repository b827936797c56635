import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, it } from "vitest";
import { encodingNamed, recodeFile } from "../../src/files/recode.js";
import { loadSet, loadSuite } from "../../src/index.js";
import { contents, folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const latin = (text) => Buffer.from(text, "latin1");

it.each([
  ["windows-1252", "„Gruß“ aus Köln für 9 €", "Windows-1252 cp1252 1252 win1252 latin1 Latin-1 ISO-8859-1"],
  ["windows-1252", "„Gruß“, CAFÉ»", "CP-1252"],
  ["windows-1250", "SPÓŁKA\r\nZwróć pieniądze za zamówienie", "windows-1250 CP1250"],
  ["windows-1251", "Вернуть деньги за заказ", "windows-1251 win-1251"],
  ["shift_jis", "明日の会議室①を予約", "Shift-JIS Shift_JIS ShiftJIS sjis cp932 Windows-31J"],
  ["euc-jp", "明日の会議室を予約してください", "EUC-JP eucjp euc_jp"],
  ["gbk", "请帮我预订明天下午的会议室", "GBK gb2312 cp936"],
  ["gbk", "没有订单", "gbk"],
  ["gb18030", "预订会议室 😀", "GB18030 GB-18030"],
  ["big5", "請幫我預訂明天下午的會議室", "Big5 big-5 cp950"],
  ["cp949", "똠 회의실을 예약해 주세요", "EUC-KR euckr cp949 uhc ms949"],
  ["utf-16le", "Köln, 東京 and back", "UTF-16LE utf16le utf-16-le utf-16"],
  ["utf-16be", "Only ASCII", "UTF-16BE utf16be UTF_16_BE"],
])("migrates a set and cases from %s (%s)", async (encoding, text, names) => {
  const texts = { "c.csv": `prompt;expected\r\n"${text}";book\n`, "set/book.md": `${text}\r\n` };
  const saved = Object.entries(texts).map(([name, each]) => [name, iconv.encode(each, encoding)]);
  for (const name of names.split(" ")) {
    const root = folder({ "s.yaml": "cases: c.csv", ...Object.fromEntries(saved) });
    expect(() => loadSet({ descriptions: join(root, "set") })).toThrow("tooltrial recode");
    for (const [file, expected] of [...Object.entries(texts), ...Object.entries(texts)]) {
      await recodeFile(join(root, file), encodingNamed(name));
      expect(readFileSync(join(root, file), "utf8")).toBe(expected);
    }
    const read = text.replace("\r", "");
    expect(loadSuite(join(root, "s.yaml")).cases[0].prompt).toBe(read);
    expect(loadSet({ descriptions: join(root, "set") }).tools.get("book").description).toBe(read);
  }
});

const mixed = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

it.each([
  ["UTF-8 with a stray byte", mixed("café\n", latin("don\x92t\n")), "windows-1252", 2],
  ["the same in Chinese", mixed("预订会议\nx", [0xb6], "室\n"), "gbk", 2],
  ["the same with a mark", mixed("\ufeffa\nb\n", latin("\xe9\xe9\xe9")), "windows-1252", 3],
  ["the same, called UTF-16", mixed("café\n", latin("\x92t")), "utf-16le", 2],
  ["a code page with a row added in UTF-8", mixed(latin("\xe9t\xe9 \xe0 N\xeemes\n"), "Köln\n"), "windows-1252", 1],
  ["a byte that the code page lacks", latin("caf\xe9\n\x81"), "windows-1252", 2],
  ["half a character", latin("a\nb\n\x93\xfa\x96"), "shift_jis", 3],
  ["UTF-16, called a code page", iconv.encode("café\n", "utf-16le"), "windows-1252", 1],
  ["UTF-16 in the other order", iconv.encode("café\n", "utf-16le"), "utf-16be", 1],
  ["UTF-32", iconv.encode("café\n", "utf-32le", { addBOM: true }), "utf-16le", 1],
  ["a code page, called UTF-8", latin("a\ncaf\xe9"), "utf-8", 2],
])("refuses %s, and leaves it as it is", async (_name, bytes, from, line) => {
  const file = join(folder({ f: bytes }), "f");
  await expect(recodeFile(file, from)).rejects.toThrow(`${file}:${line}: `);
  expect(readFileSync(file)).toEqual(bytes);
});

it("shows a line of each file, keeps modes and links, goes on after a fault, and is harmless twice", async () => {
  const cwd = folder({
    "real/a.md": iconv.encode("Refunds.\r\nВернуть деньги\r\n", "windows-1251"),
    "marked.md": iconv.encode("Köln\x1b[0m", "utf-16be", { addBOM: true }),
  });
  chmodSync(join(cwd, "real/a.md"), 0o640);
  symlinkSync("real/a.md", join(cwd, "a.md"));
  const recode = (...args) => tooltrial(["recode", "--from", "cp1251", ...args], { cwd });

  expect((await recode("--dry-run", "a.md")).stdout).toContain("would be rewritten");
  expect(await recode("gone.md", "a.md", "marked.md")).toEqual({
    code: 2,
    stdout:
      "a.md: rewritten from windows-1251 as UTF-8\n  line 2: Вернуть деньги\n" +
      "marked.md: rewritten from utf-16be as UTF-8\n  line 1: Köln\\u001b[0m\n",
    stderr: "tooltrial: gone.md: no such file. Check the path.\n",
  });
  expect(await recode("a.md")).toMatchObject({ code: 0, stdout: expect.stringContaining("a.md: already UTF-8") });
  expect(readFileSync(join(cwd, "a.md"), "utf8")).toBe("Refunds.\r\nВернуть деньги\r\n");
  expect([lstatSync(join(cwd, "a.md")).isSymbolicLink(), statSync(join(cwd, "a.md")).mode & 0o777]).toEqual([
    true,
    0o640,
  ]);
  expect(readdirSync(join(cwd, "real"))).toEqual(["a.md"]);
});

it.each([
  ["already UTF-8", "状态", 0],
  ["not UTF-8, but other text here is", "状态\n订", 2],
])("converts with --force a short file that is taken for %s", async (message, text, code) => {
  const cwd = folder({ "a.md": iconv.encode(text, "gbk"), "marked.md": "\ufeffKöln" });
  const recode = (...args) => tooltrial(["recode", "--from", "gbk", ...args], { cwd });
  const plain = await recode("a.md");
  expect([plain.code, plain.stdout + plain.stderr]).toEqual([code, expect.stringMatching(`${message}.*add --force`)]);
  expect((await recode("--force", "a.md", "marked.md")).code).toBe(0);
  expect(contents(cwd)).toEqual({ "a.md": text, "marked.md": "\ufeffKöln" });
});

it.each(["ansi", "auto", "constructor", "iso-2022-kr", ""])("does not take %j for an encoding", (name) => {
  expect(() => encodingNamed(name)).toThrow("Name one such as windows-1252");
});
