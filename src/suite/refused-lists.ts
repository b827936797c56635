// A set whose list a client refuses serves no tool at all, however well its wording scores.

import type { Warning } from "../bench/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson } from "../files/json.js";
import type { SavedSurface } from "../surface/saved.js";
import { listed } from "../text/format.js";

export interface SetListing {
  name: string;
  tools: ToolDefinition[];
  /** Where the set was read from a file, which may have had faults that `tools` no longer shows. */
  saved?: SavedSurface;
}

/** A client takes any text, so rewording alone never needs it loaded. */
const shapeOf = ({ description, ...rest }: ToolDefinition): string => canonicalJson([typeof description, rest]);

async function faultsOf({ tools, saved }: SetListing, other: SetListing): Promise<string[]> {
  const shared = new Set(other.tools.map(shapeOf));
  const changed = tools.filter((tool) => !shared.has(shapeOf(tool)));
  const faults = [...(saved?.listFaults ?? []), ...(saved?.schemaless ?? []).map((name) => `${name} has no schema`)];
  if (changed.length === 0) return faults;
  const client = new (await import("../mcp/client/official.js")).OfficialClient();
  const refused = changed.flatMap((tool) => client.toolObjections(tool).map(({ path }) => `${path} of ${tool.name}`));
  return [...faults, ...refused.map((part) => `the ${part} is not valid`)];
}

/** A warning for each set with a fault that the baseline, which is the first, does not have. */
export async function refusedLists([baseline, ...others]: SetListing[]): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const set of others) {
    const known = await faultsOf(baseline as SetListing, set);
    const faults = (await faultsOf(set, baseline as SetListing)).filter((fault) => !known.includes(fault));
    const message = `Clients may refuse the whole tool list of "${set.name}", whatever it scores: ${listed(faults, 3)}. Run "tooltrial lint" on it, and mend what it finds.`;
    if (faults.length) warnings.push({ code: "refused-list", message, set: set.name });
  }
  return warnings;
}
