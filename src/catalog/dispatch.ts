import { isRefusal, messageOf, Refusal } from "../base/errors.js";
import { rememberSecretArguments } from "../base/secrets.js";
import { isObject, type JsonObject } from "../base/values.js";
import { CallCutOff, CallTimeout, underCeiling } from "./ceiling.js";
import type { Progress, ToolProvider } from "./provider.js";
import { errorResult, resultText, type ToolResult } from "./results.js";
import { secretNamesOf, type ToolDefinition } from "./tool.js";
import { findSchemaFault } from "./validate.js";
import { isWrapped } from "./wrapped.js";

export const DEFAULT_CALL_TIMEOUT_MS = 120_000;

export type Outcome = "answered" | "refused" | "error";

export interface CatalogEntry {
  tool: ToolDefinition;
  provider: ToolProvider;
}

export interface CallOptions {
  signal?: AbortSignal;
  meta?: JsonObject;
  params?: JsonObject;
  onProgress?(update: Progress): void;
}

/** How a call ended. `result` is always fit to send to the caller. */
export interface CallReport {
  outcome: Outcome;
  result: ToolResult;
  /** The reason; empty when answered. */
  error: string;
  /** What the provider threw, if it threw. */
  cause?: unknown;
  /** The tool as its provider lists it. Absent if there is no such tool. */
  definition?: ToolDefinition;
  scope: string;
  tokens?: number;
}

export function unknownToolReport(name: string, known: string[]): CallReport {
  const listed = known.slice(0, 50).join(", ") + (known.length > 50 ? ", …" : "");
  const error = `Unknown tool "${name}". Tools: ${listed || "none"}.`;
  return { outcome: "error", result: errorResult(error), error, scope: "" };
}

async function checkedArguments(tool: ToolDefinition, args: JsonObject): Promise<JsonObject> {
  // Validation fills in defaults, and the caller's own object is recorded as it was sent.
  const nested = Object.values(args).some((value) => typeof value === "object");
  const checked = nested ? structuredClone(args) : { ...args };
  const fault = await findSchemaFault(tool.inputSchema, checked);
  if (fault) throw new Refusal(`Invalid arguments: ${fault}.`);
  return checked;
}

/** Validates, runs and judges one call. It rejects only when the caller cancels. */
export async function dispatch(
  { tool, provider }: CatalogEntry,
  args: JsonObject,
  options: CallOptions,
  timeoutMs: number | undefined,
): Promise<CallReport> {
  const scope = provider.scope ?? "";
  const wrapped = isWrapped(provider) ? provider : undefined;
  const limitMs = timeoutMs ?? (wrapped ? undefined : DEFAULT_CALL_TIMEOUT_MS);
  const { signal, meta, params, onProgress } = options;
  let tokens: number | undefined;
  const spendTokens = (count: number): void => {
    tokens = (tokens ?? 0) + count;
  };
  // Before the call, since a server may log what it is given.
  const forgetWords = rememberSecretArguments(args, secretNamesOf(tool));
  try {
    const result = await underCeiling(limitMs, signal, async (ceiling) => {
      const progress = (update: Progress): void => {
        ceiling.renew();
        onProgress?.(update);
      };
      const { signal, pauseFor: offTheClock } = ceiling;
      return wrapped
        ? wrapped.callTool(tool.name, args, { signal, meta, progress, spendTokens, params, offTheClock })
        : provider.callTool(tool.name, await checkedArguments(tool, args), { signal, meta, progress, spendTokens });
    });
    if (!isObject(result) || !(wrapped || Array.isArray(result.content))) {
      throw new Error(`The provider "${provider.name}" returned no { content: [...] } result for "${tool.name}".`);
    }
    const [outcome, error] = result.isError ? (["error", resultText(result)] as const) : (["answered", ""] as const);
    return { outcome, result, error, definition: tool, scope, tokens };
  } catch (cause) {
    if (!(cause instanceof CallCutOff)) signal?.throwIfAborted();
    const error = messageOf(cause) + ((cause instanceof CallTimeout && wrapped?.lastWords()) || "");
    const outcome = isRefusal(cause) ? "refused" : "error";
    return { outcome, result: errorResult(error), error, cause, definition: tool, scope, tokens };
  } finally {
    forgetWords();
  }
}
