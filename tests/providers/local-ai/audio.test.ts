import fc from "fast-check";
import { expect, it } from "vitest";
import { hearInStretches, languageCode } from "../../../src/providers/local-ai/speech/transcribe.js";

it("hears each sentence of a long recording once, and whole", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 25 }), { minLength: 1, maxLength: 100, size: "max" }),
      async (lengths) => {
        let total = 0;
        const spoken = lengths.map((length, index) => {
          total += length;
          return { text: ` s${index}`, from: total - length, to: total };
        });
        const hear = async (start, end) => ({
          segments: spoken
            .filter(({ from, to }) => to > start && from < end)
            .map(({ text, from, to }) => ({
              text: from < start || to > end ? " broken" : text,
              t0: (from - start) * 1000,
            })),
        });
        expect(await hearInStretches(total, hear)).toBe(spoken.map(({ text }) => text.trim()).join(" "));
      },
    ),
  );
});

it("knows a language by its code, locale or name", () => {
  expect(["DE", "pt-BR", " French ", "auto"].map(languageCode)).toEqual(["de", "pt", "fr", "auto"]);
  expect(() => languageCode("xx")).toThrow(/no language "xx".*af, am/);
});
