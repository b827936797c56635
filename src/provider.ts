// `tooltrial/provider`: what a provider of your own builds on.

export { Refusal, UserError } from "./base/errors.js";
export type { JsonObject } from "./base/values.js";
export { defineProvider, defineTool, type Tool } from "./catalog/define.js";
export type {
  CallContext,
  ComponentHealth,
  Logger,
  Progress,
  ProviderHost,
  ProviderOption,
  ProviderOptionValues,
  ProviderPlugin,
  ToolProvider,
} from "./catalog/provider.js";
export { type ContentBlock, errorResult, structuredResult, type ToolResult, textResult } from "./catalog/results.js";
export type { JsonSchema, ToolAnnotations, ToolDefinition } from "./catalog/tool.js";
