import { expect, test } from "vitest";
import { countTokens } from "../../src/models/tokens.js";

test("counts ordinary text", async () => {
  expect(await countTokens("")).toBe(0);
  expect(await countTokens("Search the code for a word.")).toBe(7);
});

test("counts a special token's text as plain text", async () => {
  expect(await countTokens("<|endoftext|>")).toBeGreaterThan(3);
});

test.each([
  ["a", 250_000],
  ["😀", 2_000_000],
])("counts a run of two million of %s", async (character, tokens) => {
  expect(await countTokens(character.repeat(2_000_000))).toBe(tokens);
});
