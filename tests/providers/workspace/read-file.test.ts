import { expect, test } from "vitest";
import { folder } from "../../support/folder.js";
import { utf16, workspace } from "../../support/workspace.js";

const MIB = 1024 * 1024;
const numbered = (count, end = "\n") => Array.from({ length: count }, (_, at) => `line ${at + 1}${end}`).join("");
const call = await workspace(
  folder({
    "three.txt": "one\n\nthree",
    "empty.txt": "",
    "long.txt": numbered(6000),
    "wide.txt": `${"é".repeat(999)}\n`.repeat(1000),
    "one-line.txt": `${"€".repeat(MIB)}\nend\n`,
    "huge.txt": utf16(numbered(200_000, "\r\n")),
    "utf16.txt": utf16("café\r\nbar\r\n"),
    "bom.txt": "\ufeffcafé\r\nbar\r\n",
    "image.png": Buffer.from([0x89, 0x50, 0, 0, 1, 2]),
    "samples.raw": Buffer.from([1, 0, 2, 0, 3, 0, 4, 0]),
    "sub/a": "",
  }),
);
const read = (path, more = {}) => call("rt_read_local_file", { path, ...more });

test("says which lines of how many", async () => {
  expect((await read("three.txt")).text).toBe("three.txt: lines 1-3 of 3\none\n\nthree");
  expect((await read("three.txt", { startLine: 2, lineCount: 1 })).text).toBe(
    "three.txt: lines 2-2 of 3\n\n[Continue with startLine 3.]",
  );
  expect((await read("empty.txt")).text).toMatch(/is empty/);
});

test("stops at 5,000 lines, whatever is asked, and says where to go on", async () => {
  const { text } = await read("long.txt", { lineCount: 9999 });
  expect(text).toMatch(/^long.txt: lines 1-5000 of 6000\n/);
  expect(text).toMatch(/line 5000\n\[Cut at .* startLine 5001\.\]$/);
});

test("stops at a whole line within 1 MiB", async () => {
  const { text } = await read("wide.txt");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MIB);
  expect(text).toMatch(/\né{999}\n\[Cut at .* startLine 525\.\]$/);
});

test("cuts a line that is too long between two characters", async () => {
  const { text } = await read("one-line.txt");
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MIB);
  expect(text.slice(-200)).toMatch(/€\n\[Cut: line 1 .*\n\[Continue with startLine 2\.\]$/);
  expect((await read("one-line.txt", { startLine: 2 })).text).toBe("one-line.txt: lines 2-2 of 2\nend");
});

test("reads the end of a file that is too large to hold", async () => {
  expect((await read("huge.txt", { startLine: 200_000 })).text).toBe(
    "huge.txt: lines 200000-200000 of 200000\nline 200000",
  );
});

test.each(["utf16.txt", "bom.txt"])("%s reads like a clean file", async (path) => {
  expect((await read(path)).text).toBe(`${path}: lines 1-2 of 2\ncafé\nbar`);
});

test.each([
  ["image.png", {}, "refused", /binary/],
  ["samples.raw", {}, "refused", /binary/],
  ["three.txt", { startLine: 0 }, "refused", /startLine/],
  ["three.txt", { start_line: 2 }, "refused", /not a parameter/],
  ["three.txt", { startLine: 4 }, "refused", /ends at line 3/],
  ["sub", {}, "refused", /is a folder/],
  ["absent.txt", {}, "error", /no file or folder/],
])("%s with %j is %s", async (path, more, outcome, message) => {
  expect(await read(path, more)).toMatchObject({ outcome, text: expect.stringMatching(message) });
});
