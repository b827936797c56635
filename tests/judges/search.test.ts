import fc from "fast-check";
import { expect, it } from "vitest";
import { NONE_TOOL } from "../../src/judges/judge.js";
import { searchJudge } from "../../src/judges/search.js";
import { byName, questionOf, scriptedEmbedder, toolOf, topOf } from "../support/scripted-judge.js";

const TOOLS = [
  toolOf("send_mail", "Delivers a letter."),
  toolOf("listInvoices", "Shows what customers owe."),
  toolOf("drop-table", "Removes rows for ever."),
];

function open() {
  const { embedded, embedder } = scriptedEmbedder();
  const judge = searchJudge("search", embedder);
  return { embedded, rank: (...args) => judge.rank(questionOf(...args), { depth: 1 }) };
}

it("gives each tool the same score and probability in any order", async () => {
  const words = fc.array(fc.constantFrom("letter", "rows", "owe", "mail", "the", "weather"), { maxLength: 5 });
  const tools = [...TOOLS, NONE_TOOL];
  await fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(tools, { minLength: 4 }), words, async (shuffled, prompt) => {
      const { rank } = open();
      const [usual, other] = [await rank(tools, prompt.join(" ")), await rank(shuffled, prompt.join(" "))];
      expect(byName(shuffled, other)).toEqual(byName(tools, usual));
      expect(byName(shuffled, { scores: other.probabilities })).toEqual(byName(tools, { scores: usual.probabilities }));
      expect(usual.scores.every(Number.isFinite)).toBe(true);
      expect(usual.probabilities.reduce((sum, each) => sum + each)).toBeCloseTo(1);
    }),
  );
});

it("embeds each text once, so a new set costs only its changed description", async () => {
  const { rank, embedded } = open();
  await rank(TOOLS, "post this letter");
  expect(embedded.splice(0)).toEqual([
    "send mail: Delivers a letter.",
    "list Invoices: Shows what customers owe.",
    "drop table: Removes rows for ever.",
    "post this letter",
  ]);
  await rank(TOOLS.toReversed().with(0, toolOf("drop-table", "Erases.")), "post this letter");
  expect(embedded).toEqual(["drop table: Erases."]);
});

it("answers none only when a request is nearer to an everyday topic than to any tool", async () => {
  const { rank } = open();
  const tools = [...TOOLS, NONE_TOOL];
  expect(topOf(tools, await rank(tools, "how is the weather"))).toBe("none");
  expect(topOf(tools, await rank(tools, "xylophone zebra letter quilt yarn"))).toBe("send_mail");
  const withForecast = [toolOf("forecast", "How the weather is."), ...tools];
  expect(topOf(withForecast, await rank(withForecast, "how is the weather"))).toBe("forecast");
});

it("reads only what the view shows", async () => {
  const { rank } = open();
  expect(topOf(TOOLS, await rank(TOOLS, "what customers owe", "compact"))).toBe("listInvoices");
  expect((await rank(TOOLS, "what customers owe", "names")).scores).toEqual([0, 0, 0]);
});

it("reads earlier turns, and gives the prompt more weight", async () => {
  const judge = searchJudge("search", scriptedEmbedder().embedder);
  const after = async (earlier, prompt) => {
    const { offer, messages } = questionOf(TOOLS, prompt);
    const question = { offer, messages: [{ role: "assistant", content: earlier }, ...messages] };
    return topOf(TOOLS, await judge.rank(question, { depth: 1 }));
  };
  expect(await after("Shall I drop the table?", "Yes, go ahead")).toBe("drop-table");
  expect(await after("I did drop the table", "Now send mail")).toBe("send_mail");
});
