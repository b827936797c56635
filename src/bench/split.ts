// Which cases a wording may be fitted to, and which then judge it.

import { groupBy } from "../base/tally.js";
import { sha256 } from "../files/json.js";
import type { Case } from "./cases.js";
import type { RunCase, Split } from "./results.js";

/** The verdict needs cases as much as the fitting does. */
const TEST_SHARE = 1 / 2;

/** Equal for two prompts that differ only in case, spacing or their last mark. */
export function plainPrompt(prompt: string): string {
  return prompt
    .toLowerCase()
    .replace(/\s+/g, " ")
    .trim()
    .replace(/ ?[.?!]$/, "");
}

/** By the group's own name or else its prompt, since a name that we gave it follows its place in the file. */
function draw([first]: Case[], seed: number): Split {
  const { namedGroup, prompt } = first as Case;
  const key = JSON.stringify(["split", seed, namedGroup ?? plainPrompt(prompt)]);
  return Number.parseInt(sha256(key).slice(0, 8), 16) < TEST_SHARE * 2 ** 32 ? "test" : "train";
}

/**
 * Gives each case its split. One that states none follows its group, which is drawn if no case of it states one.
 * With several seeds, a case is for testing only if it is under all of them.
 */
export function withSplits(cases: readonly Case[], seeds: readonly number[]): Case[] {
  const byGroup = new Map(
    [...groupBy(cases, ({ group }) => group)].map(([group, members]): [string, Split] => {
      const stated = members.flatMap(({ split }) => split ?? []);
      const named = members.filter(({ namedGroup }) => namedGroup);
      if (stated.length) return [group, stated.includes("test") ? "test" : "train"];
      return [group, seeds.every((seed) => draw(named.length ? named : members, seed) === "test") ? "test" : "train"];
    }),
  );
  return cases.map((each) => ({ ...each, split: each.split ?? byGroup.get(each.group) }));
}

/** The training cases, without any that would give a test case away by its group or its prompt. */
export function trainingCases<Each extends RunCase>(cases: readonly Each[]): Each[] {
  const test = cases.filter(({ split }) => split === "test");
  const [groups, prompts] = [
    new Set(test.map(({ group }) => group)),
    new Set(test.map(({ prompt }) => plainPrompt(prompt))),
  ];
  return cases.filter(
    ({ split, group, prompt }) => split !== "test" && !groups.has(group) && !prompts.has(plainPrompt(prompt)),
  );
}
