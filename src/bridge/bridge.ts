import type { JsonObject } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { CallEvent, Correlation, Surface } from "../surface/surface.js";

export interface BridgeCallOptions {
  signal?: AbortSignal;
  correlation?: Correlation;
}

/** A surface handed to a model in the same process. Its calls take the same path as a host's, spool included. */
export interface Bridge {
  /** The same entries as `tools/list`. */
  functions(): ToolDefinition[];
  instructions(): string | undefined;
  call(name: string, args: JsonObject, options?: BridgeCallOptions): Promise<CallEvent>;
}

export function createBridge(surface: Surface, { model }: { model?: string } = {}): Bridge {
  return {
    functions: () => surface.definitions(),
    instructions: () => surface.instructions(),
    call: (name, args, options) => surface.call(name, args, { ...options, caller: { transport: "bridge", model } }),
  };
}
