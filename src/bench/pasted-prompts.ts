// A wording that repeats the test's prompts wins the test, and shows nothing by it.

import type { Place } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { descriptionsIn } from "../catalog/readable.js";
import { findNearCopies } from "../retrieval/near-copies.js";
import { wordingFor } from "../surface/file-names.js";
import type { Case } from "./cases.js";
import { type OfferedTool, type OpenSet, offeredTools, type Plan } from "./plan.js";
import { CONTROL_SET } from "./results.js";

/** The baseline's own text came first, so it is the prompt that echoes it. */
export function pastedFix({ set, place }: PastedPrompts, { sets }: Plan): string {
  return set === sets[0]?.name && !place
    ? "Put such prompts in users' words."
    : "Take those words out, or test with requests that the writer has not seen.";
}

export interface PastedPrompts {
  set: string;
  /** Absent for the server's instructions. */
  tool?: OfferedTool;
  /** The set's file, unless the text is the provider's own. */
  place?: Place;
  cases: Case[];
}

type Text = Pick<PastedPrompts, "tool" | "place"> & { text: string };

function textsOf(open: OpenSet, ownTools: Case["tools"]): Text[] {
  const { set } = open;
  const texts = offeredTools(open, { ownTools }).flatMap((tool) => {
    const own = wordingFor(set, tool.originalName);
    const parameters = [...(set.parameters?.values() ?? []), ...(own?.parameters.values() ?? [])];
    const written = new Map(parameters.map(({ description, place }) => [description, place]));
    if (own) written.set(own.description, { file: own.file, line: 1 });
    const { description = "", inputSchema } = tool.definition;
    return [description, ...descriptionsIn(inputSchema)].map((text) => ({ tool, text, place: written.get(text) }));
  });
  const instructions = (ownTools ? set.instructions : open.instructions) ?? "";
  const place = set.instructionsFile === undefined ? undefined : { file: set.instructionsFile };
  return [...texts, { text: instructions, place }];
}

/** One entry for each file or tool. A text that several sets share is listed under the first. */
export function pastedPrompts({ sets, cases }: Plan): PastedPrompts[] {
  const pools = groupBy(cases, ({ tools }) => JSON.stringify(tools ?? null));
  const found = new Map<string, Omit<PastedPrompts, "cases"> & { cases: Set<Case> }>();
  for (const pool of pools.values()) {
    const prompts = pool.map(({ prompt }) => prompt);
    const earlier = new Set<string>();
    for (const open of sets.filter(({ name }) => name !== CONTROL_SET)) {
      const texts = textsOf(open, pool[0]?.tools).filter(({ text }) => !earlier.has(text));
      const plain = texts.map(({ text }) => text);
      for (const text of plain) earlier.add(text);
      for (const copy of findNearCopies(prompts, plain)) {
        const { tool, place } = texts[copy.text] as Text;
        const key = JSON.stringify([open.name, tool?.originalName, place?.file]);
        const entry = found.get(key) ?? { set: open.name, tool, place, cases: new Set() };
        entry.cases.add(pool[copy.request] as Case);
        found.set(key, entry);
      }
    }
  }
  return [...found.values()].map((entry) => ({ ...entry, cases: [...entry.cases] }));
}
