import { groupBy } from "../../base/tally.js";
import { compareText } from "../../base/values.js";
import { assertWalkable } from "../../catalog/readable.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { countTokens, surfaceTokens, toolTokens } from "../../models/tokens.js";
import { markLongNumbers } from "../../surface/long-numbers.js";
import { formatSavedWarnings, type SavedSurface } from "../../surface/saved.js";
import { namesInEither } from "../schema/difference.js";
import { CHANGE_CLASSES, type ChangeClass, DIFF_SCHEMA, type SurfaceChange, type SurfaceDiff } from "./change.js";
import { findRefusals, type Listing } from "./refusals.js";
import { compareTool, compareWording } from "./tool.js";

/** A saved surface, a snapshot or a `tools/list` result. */
export interface ComparedSurface extends Pick<SavedSurface, "tools" | "schemaless" | "listFaults" | "warnings"> {
  instructions?: string | null;
}

/** A snapshot's own notes on each tool are no part of what a model is shown. */
function toolsByName(tools: ToolDefinition[]): Map<string, ToolDefinition> {
  return new Map(tools.map(({ schemaHash: _hash, source: _source, ...tool }) => [tool.name, tool]));
}

function listingOf({ tools, schemaless }: ComparedSurface): Listing {
  return { tools: toolsByName(tools), schemaless: new Set(schemaless) };
}

async function addition(tool: ToolDefinition): Promise<SurfaceChange> {
  return {
    ...{ tool: tool.name, kind: "added", class: "compatible", path: "", message: "tool added" },
    text: { before: "", after: tool.description ?? "" },
    tokens: { before: 0, after: await toolTokens(tool) },
  };
}

async function removal(tool: ToolDefinition, added: ToolDefinition[]): Promise<SurfaceChange> {
  const twin = added.find((each) => each.description && each.description === tool.description);
  const message = twin ? `tool removed, or renamed to ${twin.name}` : "tool removed";
  const tokens = { before: await toolTokens(tool), after: 0 };
  return { tool: tool.name, kind: "removed", class: "breaking", path: "", message, tokens };
}

async function withTokens(change: SurfaceChange): Promise<SurfaceChange> {
  const { text, tokens } = change;
  if (!text || tokens) return change;
  return { ...change, tokens: { before: await countTokens(text.before), after: await countTokens(text.after) } };
}

/** What changed between two surfaces, and whether each change breaks a caller, rewords something, or does neither. */
export async function diffSurfaces(before: ComparedSurface, after: ComparedSurface): Promise<SurfaceDiff> {
  for (const tool of [...before.tools, ...after.tools]) assertWalkable(tool);
  const [old, now] = [toolsByName(markLongNumbers(before.tools)), toolsByName(markLongNumbers(after.tools))];
  const refusals = groupBy(await findRefusals(listingOf(before), listingOf(after)), ({ tool }) => tool ?? "");
  const unread = [before, after].flatMap(({ warnings = [] }) =>
    formatSavedWarnings({ warnings: warnings.filter(({ clientsRefuse }) => !clientsRefuse) }),
  );
  const added = [...now.values()].filter(({ name }) => !old.has(name)).sort((a, b) => compareText(a.name, b.name));
  // Tokens are counted on the tools as given, without the marks of `markLongNumbers`.
  const unmarked = toolsByName([...before.tools, ...after.tools]);
  const plain = (name: string): ToolDefinition => unmarked.get(name) as ToolDefinition;
  const found: SurfaceChange[] = compareWording(
    "instructions",
    before.instructions ?? "",
    after.instructions ?? "",
  ).map((each) => ({ tool: null, kind: "instructions", ...each }));
  for (const fault of after.listFaults ?? []) {
    if (before.listFaults?.includes(fault)) continue;
    const message = `${fault}, so hosts may refuse the whole tool list. Mend that in the server.`;
    found.push({ tool: null, kind: "refused", class: "breaking", path: "", message });
  }
  for (const name of namesInEither(old.keys(), now.keys())) {
    const [was, is] = [old.get(name), now.get(name)];
    found.push(...(refusals.get(name) ?? []));
    if (was) found.push(...(is ? compareTool(was, is) : [await removal(plain(name), added)]));
    else if (is) found.push(await addition(plain(name)));
  }
  const changes = await Promise.all(found.map(withTokens));
  const ofClass = (wanted: ChangeClass): SurfaceChange[] => changes.filter((each) => each.class === wanted);
  return {
    schema: DIFF_SCHEMA,
    changes: CHANGE_CLASSES.flatMap(ofClass),
    counts: {
      breaking: ofClass("breaking").length,
      wording: ofClass("wording").length,
      compatible: ofClass("compatible").length,
    },
    tokens: {
      before: await surfaceTokens(before.tools, before.instructions),
      after: await surfaceTokens(after.tools, after.instructions),
    },
    ...(unread.length > 0 && { unread: [...new Set(unread)] }),
  };
}
