// A change that makes clients refuse the list is breaking, however small it is. Lint's checks say what they refuse.

import type { ToolDefinition } from "../../catalog/tool.js";
import { canonicalJson } from "../../files/json.js";
import { danglingFault } from "../lint/hosts.js";
import { danglingReferences } from "../schema/document.js";
import type { SurfaceChange } from "./change.js";

export interface Listing {
  tools: Map<string, ToolDefinition>;
  /** Those whose missing schema was filled in. */
  schemaless: Set<string>;
}

function asSent({ tools, schemaless }: Listing, name: string): Record<string, unknown> | undefined {
  return schemaless.has(name) ? { ...tools.get(name), inputSchema: undefined } : tools.get(name);
}

/** The faults of `after` that `before` did not have. */
export async function findRefusals(before: Listing, after: Listing): Promise<SurfaceChange[]> {
  const changed = [...after.tools.keys()].flatMap((name) => {
    const was = asSent(before, name);
    // If the old list already lacked schemas, it was written by hand, so a new tool without one is no fault.
    const is = !was && before.schemaless.size > 0 ? after.tools.get(name) : asSent(after, name);
    return is && canonicalJson(was) !== canonicalJson(is) ? { name, was, is } : [];
  });
  if (changed.length === 0) return [];
  const [{ OfficialClient }, { checkSpecification }] = await Promise.all([
    import("../../mcp/client/official.js"),
    import("../lint/clients.js"),
  ]);
  const [oldClient, newClient] = [new OfficialClient(), new OfficialClient()];
  return changed.flatMap(({ name, was, is }) => {
    const known = was ? checkSpecification(was, oldClient).map(({ message }) => message) : [];
    const refused = checkSpecification(is, newClient).filter(({ message }) => !known.includes(message));
    const wereDangling = danglingReferences(was?.inputSchema);
    const dangling = danglingReferences(is.inputSchema).filter((reference) => !wereDangling.includes(reference));
    return [...refused, ...danglingFault(dangling)].map(({ message, fix }) => ({
      tool: name,
      kind: "refused",
      class: "breaking",
      path: "",
      message: `${message} ${fix}`,
    }));
  });
}
