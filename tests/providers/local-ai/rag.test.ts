import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Embedder } from "../../../src/models/embeddings/embedder.js";
import { FirstUse } from "../../../src/providers/common/first-use.js";
import { PASSAGE_CHARS, splitPassages } from "../../../src/providers/local-ai/rag/passages.js";
import { checkCitations, fitPrompt } from "../../../src/providers/local-ai/rag/query.js";
import { Retriever } from "../../../src/providers/local-ai/rag/retriever.js";
import { folder } from "../../support/folder.js";

const context = { signal: new AbortController().signal, spendTokens() {} };
const idsOf = ({ sources }) => sources.map(({ id }) => id);

describe("passages", () => {
  it("keep paragraphs whole where they fit", () => {
    const text = [700, 400, 300, 1500].map((length) => "x".repeat(length)).join("\n\n");
    expect(
      splitPassages("a.md", text).map(({ id, firstLine, lastLine, text }) => [id, firstLine, lastLine, text.length]),
    ).toEqual([
      ["a.md#1", 1, 3, 1102],
      ["a.md#2", 5, 7, 1052],
      ["a.md#3", 7, 7, 750],
    ]);
  });

  it("fit their size, lose no text, and know their lines", () => {
    const unit = fc.constantFrom("word ", "End. ", "\n", "\n \n", "😀".repeat(450), "x".repeat(333), " ".repeat(700));
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 40, size: "max" }), (text) => {
        const passages = splitPassages("a.md", text);
        expect(
          passages
            .map((each) => each.text)
            .join("")
            .replace(/\s/g, ""),
        ).toBe(text.replace(/\s/g, ""));
        for (const { text: body, firstLine, lastLine } of passages) {
          expect(body.length).toBeLessThanOrEqual(PASSAGE_CHARS);
          expect(body).not.toMatch(/\p{Cs}/u);
          expect(
            text
              .split("\n")
              .slice(firstLine - 1, lastLine)
              .join("\n"),
          ).toContain(body);
        }
      }),
    );
  });

  it("are dropped from the last until the prompt leaves room for a reply", async () => {
    const passages = splitPassages("a.md", ["a", "b", "c"].map((letter) => letter.repeat(1000)).join("\n\n"));
    const chat = (size) => ({
      contextTokens: async () => size,
      promptTokens: async (messages) => JSON.stringify(messages).length,
    });
    const { messages, count } = await fitPrompt(chat(3600), "Why?", passages, 500);
    expect(count).toBe(2);
    expect(JSON.stringify(messages)).toMatch(/\[1\].*aaa.*\[2\].*bbb\\n\\nQuestion: Why\?/);
    await expect(fitPrompt(chat(1000), "Why?", passages, 500)).rejects.toThrow(/no room for a passage/);
  });
});

describe("citations", () => {
  const check = (answer) =>
    checkCitations(answer, ["Parcels leave on Tuesday.", "The cat is called Biscuit."], "What is the cat called?");

  it("are flagged when they point at no source, but not inside code", () => {
    expect(check("Biscuit [2], as `cats[7]` says.")).toEqual({ text: "Biscuit [2], as `cats[7]` says." });
    expect(check("Biscuit [2, 5] [0].").notice).toMatch(/cites \[0\], \[5\], but there is no such source/);
  });

  it("are found by words when the model gives none, but not for what no source says", () => {
    expect(check("The cat is called Biscuit. Tigers roar.")).toEqual({
      text: "The cat is called Biscuit. [2] Tigers roar.",
      notice: expect.stringContaining("The model cited nothing"),
    });
    expect(check("The cat is called Felix.")).toEqual({
      text: "The cat is called Felix.",
      notice: expect.stringContaining("cites no source"),
    });
  });
});

describe("the index", () => {
  it("follows edits, additions and deletions", async () => {
    const root = folder({ "a/notes.md": "apples", "b/notes.md": "pears" });
    const retriever = new Retriever(root, undefined);
    expect(idsOf(await retriever.retrieve("pears", context))).toEqual(["b/notes.md#1"]);
    writeFileSync(join(root, "a/notes.md"), "pears!");
    writeFileSync(join(root, "c.TXT"), "pears and plums");
    rmSync(join(root, "b"), { recursive: true });
    expect(idsOf(await retriever.retrieve("pears", context)).sort()).toEqual(["a/notes.md#1", "c.TXT#1"]);
    expect(idsOf(await retriever.retrieve("apples", context))).toEqual([]);
  });

  it("reads files as editors save them, stays in its folder, and names what it left out", async () => {
    const root = folder({
      "utf16.txt": Buffer.from("\ufeffcafé\r\nopen", "utf16le"),
      "latin.txt": Buffer.from("cafe\rouvert \xe0\x1a", "latin1"),
      "binary.txt": Buffer.from("café\0\0\x01open"),
      ".hidden/a.md": "café",
      "node_modules/a.md": "café",
      "other.csv": "café",
    });
    symlinkSync(join(folder({ "private.md": "café" }), "private.md"), join(root, "out.md"));
    const { sources, notices } = await new Retriever(root, undefined).retrieve("cafe", context);
    expect(sources.map(({ path, text }) => [path, text]).sort()).toEqual([
      ["latin.txt", "cafe\nouvert \ufffd"],
      ["utf16.txt", "café\nopen"],
    ]);
    expect(notices).toEqual([
      expect.stringMatching(
        /^\[Not searched: binary.txt \(not text.*\), out.md \(a link that leads out of the folder\).]$/,
      ),
      expect.stringContaining("[Not valid UTF-8: latin.txt."),
    ]);
  });

  it("answers from words, and says so, while vectors fail or are slow, and fuses once they are there", async () => {
    const opening = [];
    const embedder = new FirstUse<Embedder>(() => new Promise((resolve, reject) => opening.push({ resolve, reject })));
    const retriever = new Retriever(folder({ "a.md": "apples", "b.md": "pears" }), embedder, 50);
    const early = await retriever.retrieve("apples", context);
    expect([idsOf(early), early.notices]).toEqual([["a.md#1"], [expect.stringContaining("still being built")]]);

    opening[0].reject(new Error("offline"));
    await expect.poll(() => retriever.health()).toEqual({ status: "degraded", detail: "No embeddings: offline" });
    await retriever.retrieve("apples", context);
    const east = Float32Array.of(1, 0);
    opening[1].resolve({
      embed: async (texts) => texts.map(() => east),
      embedQuery: async () => east,
      countTokens: async () => 1,
    });
    const late = await retriever.retrieve("pears", context);
    expect([idsOf(late), late.notices, retriever.health()]).toEqual([["b.md#1", "a.md#1"], [], { status: "ok" }]);
  });
});
