import { assertWalkable } from "../catalog/readable.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { isWrapped } from "../catalog/wrapped.js";
import { sha256 } from "../files/json.js";
import { APP_NAME, APP_VERSION } from "../files/locations.js";
import { merged } from "../json/exact.js";
import { toJson } from "../text/escape.js";
import { markLongNumbers, unmarkedJson } from "./long-numbers.js";
import type { TextSource } from "./reword.js";
import type { Surface } from "./surface.js";
import { listFaultsOf } from "./tool-list.js";

export const SURFACE_SCHEMA = "tooltrial/surface/v1";

export type SnapshotTool = ToolDefinition & { schemaHash: string; source: TextSource };

export interface Snapshot {
  schema: typeof SURFACE_SCHEMA;
  app: string;
  version: string;
  descriptionSet: string;
  /** SHA-256 over names and input schemas. */
  toolsHash: string;
  /** SHA-256 over names, titles, descriptions and the instructions. */
  descriptionsHash: string;
  instructions: string | null;
  /** What is wrong with a wrapped server's list and does not show in `tools`, such as a null cursor. Absent if nothing is. */
  listFaults?: string[];
  tools: SnapshotTool[];
}

function hashOf(value: unknown): string {
  return sha256(unmarkedJson(markLongNumbers(value ?? null)));
}

/** Holds no time, path or process id, so that it is the same on every run and machine. */
export function takeSnapshot(surface: Surface): Snapshot {
  for (const tool of surface.definitions()) assertWalkable(tool);
  const instructions = surface.instructions() ?? null;
  const tools: SnapshotTool[] = surface
    .tools()
    .map(({ definition, source }) => merged(definition, { schemaHash: hashOf(definition.inputSchema), source }));
  const { pages = [], isStateless = false } = surface.catalog.providers.find(isWrapped)?.lastListing() ?? {};
  const listFaults = listFaultsOf(pages, isStateless);
  return {
    schema: SURFACE_SCHEMA,
    app: APP_NAME,
    version: APP_VERSION,
    descriptionSet: surface.set.name,
    toolsHash: hashOf(tools.map((tool) => [tool.name, tool.schemaHash])),
    descriptionsHash: hashOf([instructions, tools.map((tool) => [tool.name, tool.title, tool.description])]),
    instructions,
    ...(listFaults.length > 0 && { listFaults }),
    tools,
  };
}

/** The text that `--print-surface` prints. */
export function formatSnapshot(snapshot: Snapshot): string {
  return `${toJson(snapshot, 2)}\n`;
}
