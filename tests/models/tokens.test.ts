import { readFileSync } from "node:fs";
import fc from "fast-check";
import ranks from "gpt-tokenizer/bpeRanks/o200k_base";
import * as reference from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { countPlainText } from "../../src/models/o200k.js";
import { countTokens } from "../../src/models/tokens.js";

test("counts ordinary text", async () => {
  expect(await countTokens("")).toBe(0);
  expect(await countTokens("Search the code for a word.")).toBe(7);
});

test("counts a special token's text as plain text", async () => {
  expect(await countTokens("<|endoftext|>")).toBeGreaterThan(3);
});

test("counts as gpt-tokenizer does", () => {
  const theirs = (text) => reference.countTokens(text, { disallowedSpecial: new Set() });
  const tokens = ranks.filter((token) => typeof token === "string");
  const part = fc.oneof(
    fc.nat(tokens.length - 1).map((at) => tokens[at]),
    fc.string(),
    fc.string({ unit: "binary" }),
    fc.constantFrom("\ud800", "\ufeff", "\r\n", "'LL", "<|endoftext|>", "aaaaaaa", "   "),
  );
  const texts = fc.array(part, { maxLength: 20 }).map((parts) => parts.join(""));
  const examples: [string][] = [[readFileSync("README.md", "utf8")], [`${tokens[0]} ${tokens.at(-1)}`]];
  fc.assert(
    fc.property(texts, (text) => countPlainText(text) === theirs(text)),
    { numRuns: 1000, examples },
  );
});

test.each([
  ["a", 250_000],
  ["😀", 2_000_000],
])("counts a run of two million of %s", async (character, tokens) => {
  expect(await countTokens(character.repeat(2_000_000))).toBe(tokens);
});

test("counts a long run of slashes and line breaks, which the tokenizer takes for one word", async () => {
  expect(await countTokens("//\n".repeat(50_000))).toBeGreaterThan(10_000);
});
