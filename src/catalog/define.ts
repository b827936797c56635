import type { JsonObject } from "../base/values.js";
import type { CallContext, ToolProvider } from "./provider.js";
import { type ToolResult, textResult } from "./results.js";
import type { ToolDefinition } from "./tool.js";

export interface Tool {
  definition: ToolDefinition;
  run(args: JsonObject, context: CallContext): Promise<ToolResult>;
}

/**
 * One tool, whole. `run` gets arguments that have passed `inputSchema`, with its defaults filled in.
 *
 * ```ts
 * defineTool<{ city: string }>({ name: "weather", description, inputSchema }, ({ city }) => `Sunny in ${city}`);
 * ```
 */
export function defineTool<Args = JsonObject>(
  definition: ToolDefinition & { description: string },
  run: (args: Args, context: CallContext) => ToolResult | string | Promise<ToolResult | string>,
): Tool {
  return {
    definition,
    async run(args, context) {
      const result = await run(args as Args, context);
      return typeof result === "string" ? textResult(result) : result;
    },
  };
}

/** A provider with a fixed list of tools. */
export function defineProvider({
  tools,
  ...provider
}: Omit<ToolProvider, "listTools" | "callTool"> & { tools: Tool[] }): ToolProvider {
  const byName = new Map(tools.map((tool) => [tool.definition.name, tool]));
  return {
    ...provider,
    listTools: () => tools.map((tool) => tool.definition),
    callTool(name, args, context) {
      const tool = byName.get(name);
      if (!tool) throw new Error(`The provider "${provider.name}" has no tool "${name}".`);
      return tool.run(args, context);
    },
  };
}
