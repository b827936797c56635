import fc from "fast-check";
import { expect, it } from "vitest";
import { sentencesOf, withoutSentence } from "../../src/text/sentences.js";

it.each([
  [["Reads a file.", " ", "read_dir lists one!", " ", "Why?"]],
  [["Takes a path, e.g. README.md, or v1.2 of it (not more. Never more).", " ", "Done."]],
  [['USE WHEN: "What is it? Tell me.", "Show all"', "\n", "FAILS WHEN: no id."]],
  [['Say "stop."', " ", "Then it's done, and that's all."]],
  [["A line that an editor wrapped at its margin, well past sixty\r\nColumns, and\r\nagain.", "\r\n", "Next."]],
  [
    [
      "# Steps",
      "\n",
      "1. Open it.",
      "\n",
      "2. Close it",
      "\n\n",
      "Args:",
      "\n  ",
      "path: where",
      "\n  ",
      "- `a. b` too",
    ],
  ],
  [["Example:", "\n", "```\nrun a. Then b.\n\nrun c\n```", "\n", "That is all."]],
  [["Lists files, folders, etc. in a tree... or not, etc.", " ", "**Careful.**", " ", "Slow."]],
  [["Args:", "\n  ", "branch (str): its name", "\n  ", "force (bool, optional): overwrite"]],
  [["Use as follows: 1. Ask.", " ", "2. Wait (a bit).", " ", "Default: 1.", " ", "Done."]],
  [["读取文件。", "", "不要猜！"]],
])("cuts %j", (parts) => {
  expect(sentencesOf(parts.join("")).map(({ text }) => text)).toEqual(parts.filter((part) => part.trim()));
});

it("keeps a list a list when a sentence goes", () => {
  const text = "Does it. Fast.\n- one\n- two";
  expect(sentencesOf(text).map((each) => withoutSentence(text, each))).toEqual([
    "Fast.\n- one\n- two",
    "Does it.\n- one\n- two",
    "Does it. Fast.\n- two",
    "Does it. Fast.\n- one",
  ]);
});

it("loses nothing but white space, and takes out only the sentence", () => {
  const piece = fc.constantFrom(
    "a",
    "B",
    ". ",
    "? ",
    "\n",
    "\r\n",
    " ",
    '"',
    "'",
    "`",
    "```",
    "(",
    ")",
    "- ",
    "1. ",
    "e.g. ",
    "。",
    "😀",
  );
  const solid = (text) => text.replace(/\s/g, "");
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 40 }), (text) => {
      const sentences = sentencesOf(text);
      const others = (left) => solid(sentences.flatMap((each) => (each === left ? [] : each.text)).join(""));
      expect(others()).toBe(solid(text));
      for (const each of sentences) {
        expect(text.slice(each.start, each.end)).toBe(each.text);
        expect(solid(withoutSentence(text, each))).toBe(others(each));
      }
    }),
  );
});
