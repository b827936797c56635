// `tooltrial/provider`: all that a provider may import. Keep it light: models and the MCP client stay behind loaders.

export { CallTimeout, settlesWithin } from "./catalog/ceiling.js";
export { defineProvider, defineTool, type Tool } from "./catalog/define.js";
export { codeOf, isRefusal, messageOf, type Place, Refusal, UserError } from "./catalog/errors.js";
export { createLimit, type Limit } from "./catalog/limit.js";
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
export { type Channel, type HostLink, type Relay, RpcError } from "./catalog/relay.js";
export { type ContentBlock, errorResult, structuredResult, type ToolResult, textResult } from "./catalog/results.js";
export { suggestName } from "./catalog/suggest.js";
export {
  compareText,
  isObject,
  type JsonObject,
  type JsonSchema,
  type ToolAnnotations,
  type ToolDefinition,
} from "./catalog/tool.js";
export { writeAtomic } from "./files/atomic.js";
export { confine, isInside, realFolder, relativePosix } from "./files/confine.js";
export { parseJson, sha256 } from "./files/json.js";
export { APP_VERSION, cacheFolder } from "./files/locations.js";
export { importOptional, type OptionalPackage } from "./files/optional.js";
export { decodeText, detectEncoding, readText } from "./files/text.js";
export { loadYaml } from "./files/yaml.js";
export type { Session, SessionOptions } from "./mcp/client/session.js";
export type { ServerTarget } from "./mcp/client/target.js";
export type { Embedder, EmbedderOptions, EmbedOptions } from "./models/embeddings/embedder.js";
export type { Message } from "./models/judge.js";
export {
  checkModelReference,
  countTokens,
  downloadFile,
  modelThreads,
  openChat,
  openEmbedder,
  resolveWhisperModel,
} from "./models/loaders.js";
export type { LocalChat, Reply } from "./models/local/chat.js";
export type { DownloadProgress, ModelOptions } from "./models/options.js";
export type { Download } from "./models/store/download.js";
export { Bm25Index, type SearchHit, type SearchOptions } from "./retrieval/bm25-index.js";
export { type FusionOptions, fuseRankings } from "./retrieval/fusion.js";
export { type Neighbour, nearest } from "./retrieval/vectors.js";
export { type WordOptions, words } from "./retrieval/words.js";

/** The MCP client, for a provider whose tools come from another server. */
export function loadMcpClient(): Promise<typeof import("./mcp/client/session.js")> {
  return import("./mcp/client/session.js");
}
