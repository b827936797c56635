import type { ToolDefinition } from "../catalog/tool.js";
import { canonicalJson } from "../files/json.js";

/** The vocabulary behind `countTokens`. Other models' counts differ somewhat, but move the same way. */
export const TOKENIZER = "o200k_base";

// The tokenizer's time on one unbroken run grows faster than its length, so long runs are counted in pieces.
const LONG_RUN = /(\S{512}|\s{512}|[\r\n/]{512})/u;

/** Counts tokens without a model. Text such as `<|endoftext|>` is counted as the plain text that it is. */
export async function countTokens(text: string): Promise<number> {
  if (text === "") return 0;
  const { countPlainText } = await import("./o200k.js");
  return text.split(LONG_RUN).reduce((sum, piece) => sum + countPlainText(piece), 0);
}

const tokensByTool = new WeakMap<ToolDefinition, Promise<number>>();

/** The tokens of what a model is sent of a tool: its name, description and input schema, as compact JSON. */
export function toolTokens(tool: ToolDefinition): Promise<number> {
  const { name, description, inputSchema } = tool;
  const tokens = tokensByTool.get(tool) ?? countTokens(canonicalJson({ name, description, inputSchema }));
  tokensByTool.set(tool, tokens);
  return tokens;
}

/** What a host pays for a whole surface, with every request. */
export async function surfaceTokens(
  tools: readonly ToolDefinition[],
  instructions: string | null | undefined,
): Promise<number> {
  const counts = await Promise.all([countTokens(instructions ?? ""), ...tools.map(toolTokens)]);
  return counts.reduce((sum, count) => sum + count);
}
