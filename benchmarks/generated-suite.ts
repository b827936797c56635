// A suite of any size, for benchmarks of how a cost grows. The same size always gives the same suite.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../src/base/values.js";
import type { ToolDefinition } from "../src/catalog/tool.js";
import { createRandom } from "../src/stats/random.js";

const CASES_PER_TOOL = 10 / 3;
const VERBS = ["list", "get", "create", "update", "delete"];
const SYLLABLES = [..."bdfgklmnprstvz"].flatMap((consonant) => [..."aeiou"].map((vowel) => consonant + vowel));

export interface GeneratedSuite {
  tools: ToolDefinition[];
  /** Its file. */
  suite: string;
}

/** Families of five tools from one template, as a generated server has them, with some words of their own. */
export function generateSuite(count: number, folder: string, keys: JsonObject = {}): GeneratedSuite {
  const random = createRandom("review-scale");
  const coin = (): string => Array.from({ length: 3 }, () => SYLLABLES[random.int(SYLLABLES.length)]).join("");
  const vocabulary = Array.from({ length: 2000 }, coin);
  // Squared, so that some words are common and most are rare.
  const prose = (length: number): string =>
    Array.from({ length }, () => vocabulary[Math.floor(random.next() ** 2 * vocabulary.length)]).join(" ");
  const nouns = Array.from({ length: Math.ceil(count / VERBS.length) }, (_, index) => `${coin()}${index}`);
  const tools = nouns
    .flatMap((noun) =>
      VERBS.map((verb) => ({
        name: `${verb}_${noun}`,
        description: `${verb} the ${noun} records of the current account. ${prose(20)}. Needs a signed-in user.`,
        inputSchema: {
          type: "object",
          properties: { id: { type: "string", description: `The ${noun}, by ${prose(4)}.` } },
        },
      })),
    )
    .slice(0, count);
  const rows = Array.from({ length: Math.round(count * CASES_PER_TOOL) }, (_, index) => {
    const { name } = tools[index % count] as ToolDefinition;
    return `Could you ${name.replace("_", " my ")} for ${prose(5)},${name}\n`;
  });
  mkdirSync(folder);
  writeFileSync(join(folder, "tools.json"), JSON.stringify(tools, null, 2));
  writeFileSync(join(folder, "cases.csv"), `prompt,expected\n${rows.join("")}`);
  writeFileSync(join(folder, "suite.yaml"), JSON.stringify({ surface: "tools.json", cases: "cases.csv", ...keys }));
  return { tools, suite: join(folder, "suite.yaml") };
}
