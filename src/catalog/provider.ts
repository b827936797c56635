import type { JsonObject } from "../base/values.js";
import type { ToolResult } from "./results.js";
import type { ToolDefinition } from "./tool.js";

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** What a tool is given for one call. */
export interface CallContext {
  /** Aborted when the caller cancels or the call's ceiling is reached. */
  signal: AbortSignal;
  /** The request's `_meta`. */
  meta?: JsonObject;
  /** Tells the caller that work goes on, and renews the ceiling. */
  progress(update: Progress): void;
  /** Adds model tokens that this call spent to its spool record. */
  spendTokens(count: number): void;
}

export interface ComponentHealth {
  status: "ok" | "degraded";
  detail?: string;
}

/** A source of tools. */
export interface ToolProvider {
  readonly name: string;
  /** What the provider is confined to, such as a folder. It is recorded with each call. */
  readonly scope?: string;
  readonly instructions?: string;
  listTools(): ToolDefinition[] | Promise<ToolDefinition[]>;
  /** Throw a `Refusal` when a guard says no; any other throw is an `error`. */
  callTool(name: string, args: JsonObject, context: CallContext): ToolResult | Promise<ToolResult>;
  onToolsChanged?(listener: () => void): void;
  health?(): ComponentHealth;
  close?(): void | Promise<void>;
}

export interface Logger {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export const silentLogger: Logger = { info() {}, warn() {}, error() {} };

/** An option of a provider: a flag on the command line, and a key under `providers.<name>` in a suite. */
export interface ProviderOption {
  /** A `path` is made absolute. A `model` is too, if it names a file. */
  type: "string" | "number" | "boolean" | "path" | "model";
  description: string;
}

export type ProviderOptionValues = Record<string, string | number | boolean | undefined>;

export interface ProviderHost {
  /** `--root`, absolute; by default the current folder. */
  root: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

/** The default export of a `--provider` module that takes options. Options are keyed by their flag, as in `rag-dir`. */
export interface ProviderPlugin {
  name: string;
  options?: Record<string, ProviderOption>;
  create(options: ProviderOptionValues, host: ProviderHost): ToolProvider | Promise<ToolProvider>;
}
